"""Write a run of the describer as the folder that the package holds."""

from pathlib import Path

import torch

from lineament.datasets.wording.lexicon import spellings
from lineament.datasets.wording.traits import TRAITS
from lineament.faces.align import THUMBNAIL_SIDE
from lineament.jobs.job import Job
from lineament.models.cards import MINILM, SFACE
from lineament.models.describer_card import CARD_PATH, DescriberCard
from lineament.models.folders import save_file
from lineament.training.describer.recipe import DescriberRecipe
from lineament.training.describer.task import DescriberNetworks
from lineament.training.onnx_files import convert
from lineament.training.run_folder import RunFolder

# What a unit of evidence adds to a score, by the face's quality: the best of a sweep on validation people.
_WEIGHTS_BY_QUALITY = ((0.1, 0.035), (0.27, 0.022), (0.45, 0.012), (0.65, 0.004), (0.8, 0.002))
# Rounded from a logistic fit on the same people. A beard's traits repeat one another.
_EMPHASES = {"male": 1.7, "-male": 2.3, "young": 3.5, "beard": 0.7, "goatee": 0.6, "sideburns": 0.7, "eye_bags": 0.6}
# Set by judgement: people agree on sex and glasses, less on features, and their "fair" is not CelebA's "pale".
_USUAL_DOUBT = 0.1
_DOUBTS = {"male": 0.01, "young": 0.06, "glasses": 0.04, "pale": 0.6, "elderly": 0.5, "oval_face": 0.25}


def export_describer(run: RunFolder, recipe: DescriberRecipe, name: str, draft: Path, half: bool, job: Job) -> None:
    network, count = DescriberNetworks(), len(TRAITS)
    run.load_into(network)
    crop_inputs = {"thumbnails": torch.zeros(1, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), "seen": torch.zeros(1, 2, count)}
    contents = {
        "reader": convert(network.reader, {"tokens": torch.zeros(1, 9, 2, MINILM.width)}, ["marks"], half, free_axis=1),
        "by_embedding": convert(
            network.by_embedding, {"embeddings": torch.zeros(1, SFACE.dimensions)}, ["logits"], half, free_axis=0
        ),
        "by_crop": convert(network.by_crop, crop_inputs, ["logits"], half, free_axis=0),
    }
    files = {name: save_file(draft, f"{name}.onnx", content) for name, content in contents.items()}
    card = DescriberCard(
        name="describer",
        summary="Weighs a description against faces, for `identify` and `search`",
        licence="Research only",
        commercial_use=False,
        training_data="CelebA (Liu et al. 2015), and model-written descriptions",
        file=files["reader"],
        by_embedding=files["by_embedding"],
        by_crop=files["by_crop"],
        embedding_space=SFACE.embedding_space,
        traits=TRAITS,
        shares=tuple(network.shares.double().round(decimals=4).tolist()),
        doubts=tuple(_DOUBTS.get(trait, _USUAL_DOUBT) for trait in TRAITS),
        emphases=tuple(_EMPHASES.get(sign + trait, 1) for sign in ("", "-") for trait in TRAITS),
        stored_weights=tuple(network.stored.weight.T.double().round(decimals=2).tolist()),
        weights_by_quality=_WEIGHTS_BY_QUALITY,
        spellings=tuple(spellings()),
    )
    (draft / CARD_PATH.name).write_text(card.model_dump_json() + "\n", "utf-8")
    job.note(f"to use this describer, put it in the place of {CARD_PATH.parent}")
