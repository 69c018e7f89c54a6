"""The training methods, and reading a recipe of any of them from TOML. Needs no PyTorch."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from lineament.errors import LineamentError
from lineament.media.tables import read_text
from lineament.training.afrn.recipe import Recipe
from lineament.training.captions.recipe import CaptionRecipe
from lineament.training.describer.recipe import DescriberRecipe
from lineament.training.distillation.recipe import DetectorRecipe, LowresRecipe, StandaloneRecipe
from lineament.training.recipe import BaseRecipe

BUILT_IN_FOLDER = Path(__file__).parent / "recipes"


class Method(NamedTuple):
    """What a method registers with the engine. Its code is named, and not imported, since that would load PyTorch."""

    recipe: type[BaseRecipe]
    task: str  # a `TrainingTask`, made from the recipe and whether the run is `resumed`
    export: str  # fills a model folder from a run, and gives its card


def _in(package: str, recipe: type[BaseRecipe], task: str, export: str) -> Method:
    return Method(recipe, f"{__package__}.{package}.task:{task}", f"{__package__}.{package}.export:{export}")


# By a recipe's `method`, which AFRN's leaves out.
METHODS = {
    None: _in("afrn", Recipe, "AfrnTask", "export_afrn"),
    "cgfr": _in("captions", CaptionRecipe, "CaptionTask", "export_captioned"),
    "lowres": _in("distillation", LowresRecipe, "DistillationTask", "export_lowres"),
    "standalone": _in("distillation", StandaloneRecipe, "DistillationTask", "export_standalone"),
    "detector": _in("detector", DetectorRecipe, "DetectorTask", "export"),
    "describer": _in("describer", DescriberRecipe, "DescriberTask", "export_describer"),
}


def method_of(recipe: BaseRecipe) -> Method:
    return METHODS[getattr(recipe, "method", None)]


def recipe_type(content: Mapping[str, Any], source: object) -> type[BaseRecipe]:
    """The class that reads a recipe, by its `method`."""
    if (name := str(content["method"]) if "method" in content else None) not in METHODS:
        raise LineamentError(f"{source}: method is {' or '.join(filter(None, METHODS))}, or is left out for AFRN")
    return METHODS[name].recipe


def load_recipe(name: str, overrides: Sequence[str] = ()) -> BaseRecipe:
    """Read a TOML file or a built-in recipe, with overrides such as `batch.people=4`."""
    built_in = {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.toml"))}
    if name not in built_in and not Path(name).is_file():
        raise LineamentError(f"{name}: no such recipe; give a TOML file or one of {', '.join(built_in)}")
    try:
        content = tomllib.loads(read_text(built_in.get(name, name)))
    except tomllib.TOMLDecodeError as error:
        raise LineamentError(f"{name}: not valid TOML: {error}") from error
    content.setdefault("data", {})
    for override in overrides:
        _apply(override, content)
    kind = recipe_type(content, name)
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            close = difflib.get_close_matches(key, flatten(kind.model_validate({"data": {"root": "."}})), n=1)
            cause = f"unknown key {key}" + (f"; did you mean {close[0]}?" if close else "")
        elif first["type"] == "missing":
            cause = f"{key} is not set; add {key}=... to the command"
        else:
            cause = f"{key}: " * bool(key) + first["msg"].removeprefix("Value error, ")
        raise LineamentError(f"{name}: {cause}") from error


def flatten(recipe: BaseRecipe) -> dict[str, object]:
    """Each value under the key that an override would use."""
    sections = recipe.model_dump(mode="json")
    return {"method": sections.pop("method", None), "seed": sections.pop("seed")} | {
        f"{section}.{key}": value for section, values in sections.items() for key, value in values.items()
    }


def _apply(override: str, content: dict[str, Any]) -> None:
    key, equals, text = override.partition("=")
    section, _, name = key.rpartition(".")
    target = content.setdefault(section, {}) if section else content
    if not equals or not isinstance(target, dict):
        raise LineamentError(f"{override}: an override is written as section.key=value")
    # Anything else stays text, which the recipe's types then read.
    target[name] = None if text == "none" else text
    if text.startswith("["):
        try:
            target[name] = tomllib.loads(f"list = {text}")["list"]
        except tomllib.TOMLDecodeError as error:
            raise LineamentError(f"{override}: not a TOML list") from error
