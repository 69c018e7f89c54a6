"""Read pretrained weights into our networks: SFace's ONNX file, and AdaFace's and ArcFace's checkpoints."""

import pickle
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import parametrize

from lineament.errors import ModelError, reason
from lineament.models.cards import SFACE, YUNET
from lineament.models.files import obtain
from lineament.nn.backbones.improved_resnet import Family, Unit
from lineament.nn.backbones.sface import sface, sface_head
from lineament.nn.linear_head import LinearHead
from lineament.nn.yunet import YuNetwork

_SFACE_NAMES = {"weight": "gamma", "bias": "beta", "running_mean": "moving_mean", "running_var": "moving_var"}
_ARCFACE_BRANCH = ("bn1", "conv1", "bn2", "prelu", "conv2", "bn3")


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values only. No code in the file is run."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path}: not a checkpoint of weights only, so it was not loaded") from error
    except Exception as error:  # a damaged file can raise nearly anything
        raise ModelError(f"{path}: cannot read the checkpoint: {reason(error)}") from error
    if not isinstance(content, dict):
        raise ModelError(f"{path}: not a checkpoint of named weights")
    return content


def load_weights(module: nn.Module, weights: dict[str, Any], path: Path, layout: str) -> None:
    """Load all of `module`, or name the first thing that does not fit."""
    _fill(dict(_tensors(module)), weights, path, layout)


def read_exported(path: Path) -> dict[str, Tensor]:
    """The weights in a file of a model folder."""
    stored = onnx.load(path).graph.initializer
    return {item.name.removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(item)) for item in stored}


def load_convolutions(trunk: nn.Module, path: Path) -> None:
    """Load all that a folded trunk learns from its exported file."""
    weights = read_exported(path)
    ours = {name: tensor for name, tensor in _tensors(trunk) if ".convolution." in name}
    _fill(
        ours, {name: values for name, values in weights.items() if ".convolution." in name}, path, "this recipe's model"
    )


def load_exported(module: nn.Module, path: Path) -> None:
    """Load a head from its exported file, where its weights keep their names and values."""
    weights = read_exported(path)
    for name, layer in module.named_modules():
        if parametrize.is_parametrized(layer) and (whole := weights.pop(f"{name}.weight", None)) is not None:
            gain, direction = (f"{name}.parametrizations.weight.original{number}" for number in (0, 1))
            weights |= {gain: whole.float().norm(), direction: whole}
    ours = dict(_tensors(module))
    _fill(ours, {name: values for name, values in weights.items() if name in ours}, path, "this recipe's model")


def _reader(graph: onnx.GraphProto) -> Callable[[str], Tensor]:
    """Make a reader of OpenCV's weights, which are quantised in blocks along the last axis."""
    stored = {item.name: onnx.numpy_helper.to_array(item) for item in graph.initializer}

    def read(name: str) -> Tensor:
        if name in stored:
            return torch.tensor(stored[name])
        levels, scales, zeros = (stored[f"{name}_{part}"] for part in ("quantized", "scales", "zero_point"))
        block = np.arange(levels.shape[-1]) // 64
        return torch.tensor((levels.astype(np.float32) - zeros[..., block]) * scales[..., block])

    return read


def pretrained_yunet() -> YuNetwork:
    graph, network = onnx.load(obtain([YUNET.file])[0]).graph, YuNetwork()
    read, names = _reader(graph), [name for node in graph.node if node.op_type == "Conv" for name in node.input[1:]]
    for name, (_, tensor) in zip(names, _tensors(network), strict=True):
        tensor.copy_(read(name.removesuffix("_reshaped").removesuffix("_dequantized")).view_as(tensor))
    return network


def pretrained_sface() -> tuple[nn.Sequential, LinearHead]:
    read = _reader(onnx.load(obtain([SFACE.file])[0]).graph)
    backbone, head = sface(), sface_head()
    layers: dict[str, nn.Module] = {"bn1": head.norm, "pre_fc1": head.linear, "fc1": head.final_norm}
    for number, stage in enumerate(backbone, start=1):
        units = [f"conv_{number}_dw"] * (number > 1) + [f"conv_{number}"]
        names = [f"{unit}_{kind}" for unit in units for kind in ("conv2d", "batchnorm", "relu")]
        layers |= zip(names, list(stage.children())[-len(names) :], strict=True)
    for prefix, layer in layers.items():
        for name, tensor in _tensors(layer):
            theirs = name if isinstance(layer, nn.Conv2d | nn.Linear) else _SFACE_NAMES[name]
            tensor.copy_(read(f"{prefix}_{theirs}").view_as(tensor))
    return backbone, head


def load_improved_resnet(backbone: nn.Sequential, head: LinearHead, family: Family, path: Path, layout: str) -> None:
    content = read_checkpoint(path)
    weights = content.get("state_dict", content)
    from_hub = any(key.startswith("model.net.") for key in weights)
    # Training code wraps the network, and keeps its classifier beside it.
    weights = {
        re.sub(r"^(module\.|model\.net\.|model\.)", "", key): value
        for key, value in weights.items()
        if not key.startswith("head.")
    }
    layers = _published_layers(backbone, head, family)
    ours = {f"{prefix}.{name}": tensor for prefix, layer in layers for name, tensor in _tensors(layer)}
    _fill(ours, weights, path, layout)
    if family == "adaface" and not from_hub:  # the original repository's checkpoints take BGR
        first = ours["input_layer.0.weight"]
        first.copy_(first.flip(1))


def _published_layers(backbone: nn.Sequential, head: LinearHead, family: Family) -> Iterator[tuple[str, nn.Module]]:
    """Each of our layers, under the name that the family's checkpoints give it."""
    stem, *stages = (list(stage.children()) for stage in backbone)
    ends = [*stem[1:], head.norm, head.linear, head.final_norm]
    if family == "adaface":
        names = [f"input_layer.{n}" for n in (0, 1, 2)] + [f"output_layer.{n}" for n in (0, 3, 4)]
        yield from zip(names, ends, strict=True)
        for number, unit in enumerate(unit for stage in stages for unit in stage):
            assert isinstance(unit, Unit)
            yield f"body.{number}.res_layer", unit.branch
            yield f"body.{number}.shortcut_layer", unit.shortcut
        return
    yield from zip(("conv1", "bn1", "prelu", "bn2", "fc", "features"), ends, strict=True)
    for stage_number, stage in enumerate(stages, start=1):
        for number, unit in enumerate(stage):
            assert isinstance(unit, Unit)
            for name, layer in zip((*_ARCFACE_BRANCH, "downsample"), (*unit.branch, unit.shortcut), strict=True):
                yield f"layer{stage_number}.{number}.{name}", layer


def _tensors(module: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """A module's own tensors, by name. Writing to one changes the module."""
    return ((name, tensor) for name, tensor in module.state_dict().items() if "num_batches_tracked" not in name)


def _fill(ours: dict[str, Tensor], theirs: dict[str, Any], path: Path, layout: str) -> None:
    problem = f"{path}: not a checkpoint of {layout}"
    for name, tensor in ours.items():
        if not isinstance(theirs.get(name), Tensor):
            raise ModelError(f"{problem}: it has no {name}")
        if theirs[name].shape != tensor.shape:
            raise ModelError(f"{problem}: {name} is {list(theirs[name].shape)}, not {list(tensor.shape)}")
    if extra := [name for name in theirs if name not in ours and "num_batches_tracked" not in name]:
        raise ModelError(f"{problem}: it also has {extra[0]}")
    for name, tensor in ours.items():
        tensor.copy_(theirs[name])
