"""What a trained model's card says about it, worked out from its recipe."""

from pathlib import Path
from typing import Any

from lineament.training.captions.recipe import CaptionModel, CaptionRecipe, Phase1, Phase2
from lineament.training.lowres.recipe import LowresRecipe
from lineament.training.recipe import BaseRecipe, Batch, Losses, Model, Recipe, Schedule
from lineament.training.standalone.recipe import DetectorRecipe, StandaloneRecipe

_RESEARCH_DATA = {"celeba": "CelebA (Liu et al. 2015)", "vggface2": "VGGFace2 (Cao et al. 2018)"}
_OWN_PHOTOS = "The trainer's own photos"
_HEADS = {"linear": "A linear head", "unitary": "Unitary attention", "co-attention": "Co-attention"}


def describe(recipe: Recipe, half: bool) -> dict[str, Any]:
    model = recipe.model
    head = _HEADS.get(model.head, f"AFRN's model {model.head} (Kang et al. 2019)")
    return _terms(recipe) | {
        "summary": f"{head} on the trunk of {model.backbone}",
        "departures": () if model.head == "linear" else _departures(recipe) + ("Stored as float16",) * half,
    }


def describe_lowres(recipe: LowresRecipe) -> dict[str, Any]:
    return _terms(recipe) | {
        "summary": "SFace with a second trunk for small and blurred faces; works on sface galleries"
    }


def describe_standalone(recipe: StandaloneRecipe, half: bool) -> dict[str, Any]:
    model = recipe.model
    departures = (
        "Backbone: a MobileNet that starts from SFace's, on five-point crops of 112 px",
        f"K: {model.top_pairs} of 2,401 pairs",
        f"Sizes: attention_rank {model.attention_rank}, rank {model.rank}, width {model.width}, dimensions 128",
        "A learned position vector is added to each block",
        "Losses: distilled from SFace's embedding of the clean face, and a penalty for attending to covered blocks",
        *("Stored as float16",) * half,
    )
    head = "AFRN's pair head" if model.head == "C" else "a linear head"
    return _terms(recipe) | {
        "summary": f"Its own detector and trunk, and {head}; needs no download, and works on sface galleries",
        "departures": departures if model.head == "C" else (),
    }


def describe_detector(recipe: DetectorRecipe) -> dict[str, Any]:
    return _terms(recipe) | {"summary": "Finds faces and five landmarks; YuNet, tuned on small and damaged faces"}


def _terms(recipe: BaseRecipe) -> dict[str, Any]:
    research = _RESEARCH_DATA.get(recipe.data.layout)
    if any("utkface" in folder.lower() for folder in recipe.data.unlabelled_folders):
        research = f"{research or _OWN_PHOTOS} and UTKFace (Zhang, Song and Qi 2017)"
    return {
        "licence": "Research only" if research else "That of its training photos and starting weights",
        "commercial_use": False,
        "training_data": research or _OWN_PHOTOS,
    }


def _departures(recipe: Recipe) -> tuple[str, ...]:
    """From the AFRN paper, whose settings are the defaults."""
    model, losses, schedule, paper = recipe.model, recipe.losses, recipe.schedule, Model()
    tuned = {None: "trained throughout", 0: "frozen"}.get(model.tuned_stages, f"last {model.tuned_stages} stages tuned")
    sizes = ("attention_rank", "rank", "width", "dimensions")
    weights = losses.model_dump(exclude={"margin"})
    length = f"{schedule.steps:,} steps" if schedule.steps else f"{schedule.epochs} epochs"
    departures = [
        (model.backbone != paper.backbone, f"Backbone: {model.backbone} ({tuned}), not ResNet-101"),
        (model.alignment != paper.alignment, f"Alignment: {model.alignment}, not the paper's 140 px"),
        (
            model.head == "C" and model.kept_pairs != paper.kept_pairs,
            f"K: {model.kept_pairs} of the {model.blocks**2:,} pairs of {model.blocks} blocks, not 442 of 6,561",
        ),
        (
            any(getattr(model, name) != getattr(paper, name) for name in sizes),
            f"Sizes: {', '.join(f'{name} {getattr(model, name)}' for name in sizes)}, not 1,024 each",
        ),
        (model.positions, "A learned position vector is added to each block"),
        (model.pooled_gain != 1, f"The pooled vector is multiplied by {model.pooled_gain:g}"),
        (schedule.warm_up > 0, f"The rate warms up over {schedule.warm_up:,} steps"),
        (model.head == "C" and schedule.narrowing > 0, "K falls from all pairs early in training"),
        (losses != Losses(), f"Losses: {', '.join(f'{name} {weight:g}' for name, weight in weights.items())}"),
        (losses.distillation > 0, "Distilled from SFace's embedding"),
        (
            (schedule.model_copy(update={"warm_up": 0, "narrowing": 0}), recipe.batch) != (Schedule(), Batch()),
            f"Schedule: {schedule.optimiser}, {length}, batches of {recipe.batch.size}",
        ),
        (model.start_from is not None, f"Continued from the run {model.start_from and model.start_from.name}"),
        (recipe.data.layout != "vggface2", "Not trained on VGGFace2"),
    ]
    return tuple(text for applies, text in departures if applies)


def describe_captioned(recipe: CaptionRecipe, half: bool) -> dict[str, Any]:
    model, data, second, paper = recipe.model, recipe.data, recipe.phase2, CaptionModel()
    phases = (recipe.phase1, second)
    lengths = (f"{phase.epochs} epochs" if phase.steps is None else f"{phase.steps:,} steps" for phase in phases)
    departures = [
        (model.face == "sface", "Face encoder: SFace, not an IR-18"),
        (model.text != paper.text, f"Text encoder: {Path(model.text).name}{', frozen' * model.frozen_text}, not BERT"),
        (model.tokens != paper.tokens, f"Reads {model.tokens} tokens, not {paper.tokens}"),
        (model.fusion == "residual", "The face's and the caption's own vectors are added to the aggregation layer's"),
        (model.fusion == "face-residual", "The face's own vector is added to the aggregation layer's"),
        (
            model.conditioned and model.fusion != "linear",
            "Unlike its authors' code: a residual around self-attention, a layer norm on G, and decoupled weight decay",
        ),
        (
            model.local_channels is not None and model.fusion != "linear",
            f"The local map is narrowed to {model.local_channels} channels",
        ),
        (model.fusion not in ("full", "face-residual", "residual"), f"Fusion: the ablation's variant {model.fusion}"),
        (model.dimensions != paper.dimensions, f"Embeddings of {model.dimensions} values, not {paper.dimensions}"),
        (
            second.contrastive > 0,
            f"Second phase: contrastive loss {second.contrastive:g}, identity {second.identity:g}",
        ),
        (data.wording != "captions", f"Wording: {data.wording}, not MM-CelebA-HQ's captions"),
        (data.degrade != ("cgfr",), f"Degradations: {', '.join(dict.fromkeys(data.degrade))}"),
        (phases != (Phase1(), Phase2()), f"Schedule: {' and '.join(lengths)}, batches of {recipe.batch.size}"),
        (True, "Faces are aligned"),
        (data.classes == "people", "A class is a person, not a photo"),
        (half, "Stored as float16"),
    ]
    return {
        "summary": f"CGFR (Hasan and Nasrabadi 2023) on {model.face}: verifies two faces, each with a description",
        "licence": "Research only",
        "commercial_use": False,
        "training_data": _RESEARCH_DATA["celeba"],
        "departures": tuple(text for applies, text in departures if applies),
    }
