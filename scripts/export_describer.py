"""Write the describer into the package, from what train_reader.py and train_traits.py left in WORK.

usage: python scripts/export_describer.py WORK
"""

import sys
from pathlib import Path

import torch

from lineament.datasets.wording.lexicon import spellings
from lineament.datasets.wording.traits import TRAITS
from lineament.faces.align import THUMBNAIL_SIDE
from lineament.models.cards import MINILM, SFACE
from lineament.models.describer_card import CARD_PATH, DescriberCard
from lineament.nn.describer import CropTraits, EmbeddingTraits, Reader
from lineament.training.model_folder import save_file
from lineament.training.onnx_files import convert

# From the sweep of scripts/choose_description_method.py, on validation people.
WEIGHTS_BY_QUALITY = ((0.1, 0.035), (0.27, 0.022), (0.45, 0.012), (0.65, 0.004), (0.8, 0.002))
# Rounded from a logistic fit on the same people. A beard's traits repeat one another.
EMPHASES = {"male": 1.7, "-male": 2.3, "young": 3.5, "beard": 0.7, "goatee": 0.6, "sideburns": 0.7, "eye_bags": 0.6}
# Set by judgement: people agree on sex and glasses, less on features, and their "fair" is not CelebA's "pale".
USUAL_DOUBT = 0.1
DOUBTS = {"male": 0.01, "young": 0.06, "glasses": 0.04, "pale": 0.6, "elderly": 0.5, "oval_face": 0.25}


def loaded(network: torch.nn.Module, weights: dict) -> torch.nn.Module:
    network.load_state_dict(weights)
    return network.eval()


def main(work: Path) -> None:
    folder, count = CARD_PATH.parent, len(TRAITS)
    folder.mkdir(exist_ok=True)
    reader = loaded(Reader(2 * MINILM.width, count), torch.load(work / "reader.pt"))
    weights = torch.load(work / "traits.pt")
    by_embedding = loaded(EmbeddingTraits(SFACE.dimensions, count), weights["embedding"])
    by_crop = loaded(CropTraits(count), weights["crop"])
    crop_inputs = {"thumbnails": torch.zeros(1, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), "seen": torch.zeros(1, 2, count)}
    contents = {
        "reader": convert(reader, {"tokens": torch.zeros(1, 9, 2, MINILM.width)}, ["marks"], True, free_axis=1),
        "by_embedding": convert(by_embedding, {"embeddings": torch.zeros(1, SFACE.dimensions)}, ["logits"], True, 0),
        "by_crop": convert(by_crop, crop_inputs, ["logits"], True, free_axis=0),
    }
    files = {name: save_file(folder, f"{name}.onnx", content) for name, content in contents.items()}
    card = DescriberCard(
        name="describer",
        summary="Weighs a description against faces, for `identify --describe` and `search`",
        licence="Research only",
        commercial_use=False,
        training_data="CelebA (Liu et al. 2015), and model-written descriptions",
        file=files.pop("reader"),
        **files,
        embedding_space=SFACE.embedding_space,
        traits=TRAITS,
        shares=weights["shares"].double().round(decimals=4).tolist(),
        doubts=[DOUBTS.get(trait, USUAL_DOUBT) for trait in TRAITS],
        emphases=[EMPHASES.get(sign + trait, 1) for sign in ("", "-") for trait in TRAITS],
        stored_weights=weights["stored"]["weight"].T.double().round(decimals=2).tolist(),
        weights_by_quality=WEIGHTS_BY_QUALITY,
        spellings=spellings(),
    )
    CARD_PATH.write_text(card.model_dump_json() + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
