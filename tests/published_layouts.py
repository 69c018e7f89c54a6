"""Random weights under the names that AdaFace and ArcFace publish, and what those weights compute, layer by layer.

Written from the layouts' description and not from our networks, so that each checks the other.
"""

import torch
from torch.nn import functional

UNITS = {18: (2, 2, 2, 2), 50: (3, 4, 14, 3), 101: (3, 13, 30, 3)}


class _Layers:
    """Each layer invents its weights as it runs."""

    def __init__(self):
        self.weights, self._random = {}, torch.Generator().manual_seed(0)

    def _new(self, name, *shape, mean=0.0, spread=0.1):
        self.weights[name] = mean + spread * (2 * torch.rand(shape, generator=self._random) - 1)
        return self.weights[name]

    def convolve(self, name, x, width, kernel=3, stride=1):
        spread = (x.shape[1] * kernel**2) ** -0.5
        weight = self._new(f"{name}.weight", width, x.shape[1], kernel, kernel, spread=spread)
        return functional.conv2d(x, weight, stride=stride, padding=kernel // 2)

    def norm(self, name, x, affine=True):
        means = {"running_mean": 0, "running_var": 1} | ({"weight": 1, "bias": 0} if affine else {})
        self.weights[f"{name}.num_batches_tracked"] = torch.tensor(1)
        return functional.batch_norm(x, *(self._new(f"{name}.{key}", x.shape[1], mean=means[key]) for key in means))

    def prelu(self, name, x):
        return functional.prelu(x, self._new(f"{name}.weight", x.shape[1], mean=0.25))

    def linear(self, name, x):
        return functional.linear(x.flatten(1), self._new(f"{name}.weight", 512, 25088), self._new(f"{name}.bias", 512))

    def branch(self, names, x, width, stride):
        x = self.norm(names[2], self.convolve(names[1], self.norm(names[0], x), width))
        return self.norm(names[5], self.convolve(names[4], self.prelu(names[3], x), width, stride=stride))

    def project(self, name, x, width):
        return self.norm(f"{name}.1", self.convolve(f"{name}.0", x, width, 1, 2))


def random_model(family, depth, crops):
    """The weights, and their embeddings of uint8 crops."""
    layers, adaface = _Layers(), family == "adaface"
    stem = [f"input_layer.{n}" for n in range(3)] if adaface else ["conv1", "bn1", "prelu"]
    x = (torch.tensor(crops).permute(0, 3, 1, 2) - 127.5) / 127.5
    x = layers.prelu(stem[2], layers.norm(stem[1], layers.convolve(stem[0], x, 64)))
    units = [(stage, unit) for stage, count in enumerate(UNITS[depth]) for unit in range(count)]
    for number, (stage, unit) in enumerate(units):
        width, shortcut = 64 * 2**stage, x
        if adaface:
            names = [f"body.{number}.res_layer.{n}" for n in range(6)]
            if unit == 0:
                shortcut = layers.project(f"body.{number}.shortcut_layer", x, width) if stage else x[..., ::2, ::2]
        else:
            names = [f"layer{stage + 1}.{unit}.{name}" for name in ("bn1", "conv1", "bn2", "prelu", "conv2", "bn3")]
            if unit == 0:
                shortcut = layers.project(f"layer{stage + 1}.0.downsample", x, width)
        x = layers.branch(names, x, width, 1 if unit else 2) + shortcut
    end = [f"output_layer.{n}" for n in (0, 3, 4)] if adaface else ["bn2", "fc", "features"]
    embeddings = layers.norm(end[2], layers.linear(end[1], layers.norm(end[0], x)), affine=not adaface)
    return layers.weights, functional.normalize(embeddings).numpy()
