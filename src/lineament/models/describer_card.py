"""The describer's card: its files, and the figures that turn its outputs into evidence."""

from lineament.errors import ModelError
from lineament.models.cards import RESEARCH_FOLDER, Licensed, ModelFile

CARD_PATH = RESEARCH_FOLDER / "describer" / "describer.json"


class DescriberCard(Licensed):
    """The describer's card; `file` is the reader. Its traits only weigh words against a face, and are never shown."""

    by_embedding: ModelFile
    by_crop: ModelFile
    embedding_space: str
    traits: tuple[str, ...]
    shares: tuple[float, ...]  # of faces that have each trait
    doubts: tuple[float, ...]  # how often words about each are taken to be mistaken
    emphases: tuple[float, ...]  # of each trait stated, then denied, beside a face's own score
    stored_weights: tuple[tuple[float, ...], ...]  # stated, then denied traits of a stored description x trait logits
    weights_by_quality: tuple[tuple[float, float], ...]  # what a unit of evidence adds to a score
    spellings: tuple[str, ...]

    @property
    def files(self) -> list[ModelFile]:
        return [self.file, self.by_embedding, self.by_crop]


def describer_card() -> DescriberCard:
    if not CARD_PATH.is_file():  # its licence lets users delete it
        raise ModelError(f"{CARD_PATH}: missing, and descriptions need it; install Lineament again")
    card = DescriberCard.model_validate_json(CARD_PATH.read_bytes())
    files = {name: value for name, value in card if isinstance(value, ModelFile)}
    here = {"folder": CARD_PATH.parent}
    return card.model_copy(update={name: file.model_copy(update=here) for name, file in files.items()})
