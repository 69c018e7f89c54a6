"""What a run keeps on disk: its recipe, its last good checkpoint and its curves."""

import csv
import io
from pathlib import Path
from typing import Annotated, Any

import torch
from matplotlib.figure import Figure
from pydantic import BaseModel, Field, ValidationError

from lineament.errors import LineamentError, reason
from lineament.media.output_files import replacing
from lineament.training.checkpoints import load_weights, read_checkpoint
from lineament.training.methods import flatten, recipe_type
from lineament.training.recipe import BaseRecipe

FORMAT_VERSION = 6
LOSSES = (
    "loss",
    "triplet_ratio",
    "pairwise",
    "identity",
    "distillation",
    "damsm",
    "cmpc",
    "contrastive",
    "confidence",
    "covered_attention",
    "scores",
    "geometry",
    "marks",
    "traits",
    "unseen_traits",
)
SHARES = (
    "accuracy",
    "held_out_accuracy",
    "unseen_rank_1",
    "small_rank_1",
    "covered_rank_1",
    "unseen_eer",
    "found",
    "landmark_error",
    "caption_eer",
    "word_effect",
    "attention_entropy",
)
_LENGTHS = ("schedule.steps", "schedule.epochs", "schedule.stop_at_accuracy", "phase2.steps", "phase2.epochs")
_MAY_CHANGE = ("machine.", "data.root", "data.public_calibration", "model.detector", *_LENGTHS)

Row = dict[str, float]


class _Version(BaseModel):
    lineament_run: Annotated[int, Field(ge=1)]


class _RunFile(_Version):
    recipe: dict[str, Any]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.recipe_file, self.checkpoint = path, path / "recipe.json", path / "last.ckpt"

    def read_recipe(self) -> BaseRecipe:
        if not self.recipe_file.is_file() or not self.checkpoint.is_file():
            raise LineamentError(f"{self.path}: not a run with a checkpoint; `train` writes one")
        try:
            text = self.recipe_file.read_bytes()
            if (version := _Version.model_validate_json(text).lineament_run) > FORMAT_VERSION:
                raise LineamentError(
                    f"{self.path}: run format {version} is newer than this release reads", code="newer_format"
                )
            content = _RunFile.model_validate_json(text).recipe
            return recipe_type(content, self.recipe_file).model_validate(content).as_of(version)
        except (OSError, ValidationError) as error:
            raise LineamentError(f"{self.recipe_file}: cannot read the run's recipe: {reason(error)}") from error

    def write_recipe(self, recipe: BaseRecipe) -> None:
        with replacing(self.recipe_file) as file:
            content = _RunFile(lineament_run=FORMAT_VERSION, recipe=recipe.model_dump(mode="json"))
            file.write(content.model_dump_json(indent=2).encode())

    def check_continues(self, recipe: BaseRecipe) -> None:
        before = flatten(self.read_recipe())
        for key, value in flatten(recipe).items():
            if value != before.get(key) and not key.startswith(_MAY_CHANGE):
                raise LineamentError(
                    f"{self.path}: holds a run with {key}={before.get(key)}, not {value}",
                    code="already_exists",
                    advice="give a new `output`",
                )

    def read_state(self) -> dict[str, Any]:
        state = read_checkpoint(self.checkpoint)
        if not {"state_dict", "global_step", "curves", "data"} <= state.keys():
            raise LineamentError(f"{self.checkpoint}: not a checkpoint that `train` wrote")
        return state

    def write_state(self, state: dict[str, Any]) -> None:
        content = io.BytesIO()  # PyTorch would report a full disk in words of its own
        torch.save(state, content)
        with replacing(self.checkpoint) as file:
            file.write(content.getbuffer())

    def load_into(self, network: torch.nn.Module, leaving: str | tuple[()] = ()) -> None:
        """Give a network the run's weights, but for those whose names start with `leaving`."""
        stored = self.read_state()["state_dict"].items()
        weights = {key.removeprefix("network."): value for key, value in stored if key.startswith("network.")}
        weights = {key: value for key, value in weights.items() if not key.startswith(leaving)}
        load_weights(network, weights, self.checkpoint, "this recipe's model")

    def write_table(self, rows: list[Row]) -> None:
        columns = ["step", "seconds", "rate", *(name for name in LOSSES + SHARES if any(name in row for row in rows))]
        text = io.StringIO()
        writer = csv.DictWriter(text, columns)
        writer.writeheader()
        writer.writerows({name: f"{value:.8g}" for name, value in row.items()} for row in rows)
        with replacing(self.path / "curves.csv") as file:
            file.write(text.getvalue().encode())

    def write_chart(self, rows: list[Row]) -> None:
        figure = Figure(figsize=(10, 3.8), layout="constrained")
        for axes, title, names in zip(figure.subplots(1, 2), ("Losses", "Rates"), (LOSSES, SHARES), strict=True):
            for name in names:
                if points := [(row["step"], row[name]) for row in rows if name in row]:
                    axes.plot(*zip(*points, strict=True), marker="." * (len(points) < 50), label=name)
            axes.set(title=title, xlabel="Step", ylim=(0, 1.02) if names is SHARES else (0, None))
            axes.grid(color="#e3e3e3")
            if axes.lines:
                axes.legend(frameon=False)
        with replacing(self.path / "curves.png") as file:
            figure.savefig(file, format="png")
