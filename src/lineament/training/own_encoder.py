"""Make a model folder from a user's own ONNX encoder, and check on a few faces that it is fed rightly."""

import hashlib
import math
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.degradations.degrade import to_bytes
from lineament.drawing.demo_scene import portraits, stranger
from lineament.errors import LineamentError, ModelError, reason
from lineament.faces.align import CROP_SIDE, FIVE_POINT, mirrored
from lineament.media.photos import Photo
from lineament.models.cards import EncoderCard
from lineament.models.encoder import CardEncoder
from lineament.models.folders import save_file
from lineament.models.graph import read_file
from lineament.models.openvino_import import ov

_MAX_BYTES = 2**31  # ONNX's own limit
_LEAST_DIMENSIONS, _MOST_DIMENSIONS = 32, 2048
_USUAL_SCALINGS = ((127.5, 127.5), (0, 255), (0, 1))
# Those of the demo's three photos, so that an export needs no detector.
_LANDMARKS = (
    (227, 193, 308, 193, 268, 238, 231, 270, 302, 272),
    (201, 104, 246, 104, 221, 125, 202, 143, 241, 144),
    (237, 148, 249, 149, 251, 164, 232, 176, 241, 177),
)
# Fed rightly, sface and buffalo-s part faces by 0.7 or more, and heed colour 1.6 times as much as when swapped.
_LEAST_PARTING, _PARTS_BETTER, _HEEDS_MORE = 0.3, 0.1, 1.3


class _Response(NamedTuple):
    parting: float  # how much more a face is like its own altered copies than like the others
    colour: float  # how far its embedding moves when the colour is taken out
    norm: float


def own_encoder(path: Path, channels: str, mean: float, std: float, name: str, draft: Path, check: bool) -> EncoderCard:
    """Copy an encoder to `draft`, and make its card. It is fed crops of 112 px, as (pixel - `mean`) / `std`."""
    orders: dict[str, Literal["RGB", "BGR"]] = {"rgb": "RGB", "bgr": "BGR"}
    if not (order := orders.get(channels.lower())):
        raise LineamentError(f"{path}: its channels are rgb or bgr, and not {channels}")
    if not (math.isfinite(mean) and 0 < std < math.inf):
        raise LineamentError(f"{path}: its mean must be a number, and its std a number above 0")
    input_name, dimensions = _ends_of(path)
    file = save_file(draft, "encoder.onnx", path.read_bytes())
    digest = hashlib.sha256(f"{file.sha256} {order} {mean:g} {std:g}".encode()).hexdigest()
    card = EncoderCard(
        name=name,
        summary=f"An encoder from {path.name}",
        file=file,
        licence="That of its file",
        commercial_use=False,
        training_data="Unknown",
        tested=False,
        input_name=input_name,
        channel_order=order,
        pixel_mean=mean,
        pixel_scale=std,
        alignment="five-point-112",
        embedding_space=f"onnx-{digest[:12]}",
        dimensions=dimensions,
    )
    _try_on_faces(card, path, check)
    return card


def _ends_of(path: Path) -> tuple[str, int]:
    """The name of its input, and the length of its embedding."""
    try:
        if not path.is_file() or path.stat().st_size > _MAX_BYTES:
            raise ModelError(f"{path}: not a file of at most 2 GB")
        graph = read_file(ov.Core(), path)
        port = graph.input(0)
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error
    except RuntimeError as error:
        raise ModelError(f"{path}: not an ONNX model in one file that can be read here") from error
    wanted = ov.PartialShape([1, 3, CROP_SIDE, CROP_SIDE])
    if not port.partial_shape.compatible(ov.PartialShape([-1, 3, CROP_SIDE, CROP_SIDE])):
        raise ModelError(
            f"{path}: takes input of shape {port.partial_shape}, where a five-point encoder takes {wanted}"
        )
    try:
        graph.reshape({port: wanted})
        shape = list(graph.output(0).shape)
    except RuntimeError as error:
        raise ModelError(f"{path}: not an encoder: it gives no output of fixed size for a crop of {wanted}") from error
    if len(shape) != 2 or shape[0] != 1 or not _LEAST_DIMENSIONS <= shape[1] <= _MOST_DIMENSIONS:
        expected = f"one row of {_LEAST_DIMENSIONS} to {_MOST_DIMENSIONS:,} values"
        raise ModelError(f"{path}: not an encoder: it gives values of shape {shape}, and not {expected}")
    return port.any_name, shape[1]


def _try_on_faces(card: EncoderCard, path: Path, check: bool) -> None:
    photos = (*portraits().values(), stranger())
    crops = [FIVE_POINT.cut(Photo(one), np.reshape(its, (5, 2))) for one, its in zip(photos, _LANDMARKS, strict=True)]

    def fed(**changes: object) -> _Response:
        encoder = CardEncoder(card.model_copy(update=changes), [path], side=CROP_SIDE, threads=1, precision="float32")
        return _response(np.array([encoder(_altered(crop)) for crop in crops], np.float64))

    if math.isnan((given := fed()).parting):
        raise ModelError(f"{path}: gives NaN, infinity or zeros for a face; check the file, its mean and its std")
    if not check:
        return
    refusal = partial(ModelError, code="wrong_feeding", advice="`check=False` exports it as it is")
    scalings = {(mean, std): fed(pixel_mean=mean, pixel_scale=std).parting for mean, std in _USUAL_SCALINGS}
    (mean, std), best = max(scalings.items(), key=lambda item: np.nan_to_num(item[1], nan=-1))
    if best > max(given.parting + _PARTS_BETTER, _LEAST_PARTING):
        raise refusal(
            f"{path}: its scaling looks wrong: it tells faces apart better with the mean {mean} and the std {std}"
        )
    if given.parting < _LEAST_PARTING:
        raise refusal(f"{path}: does not tell three sample faces apart, so it is no encoder or its scaling is wrong")
    swapped = fed(channel_order=(other := card.channel_order[::-1]))
    if swapped.colour > _HEEDS_MORE * given.colour + 1e-3 and swapped.norm > 0.999 * given.norm:
        raise refusal(f"{path}: its channels look swapped: it answers more to faces in {other.lower()}")


def _altered(crop: Pixels) -> list[Pixels]:
    """Copies of a crop: as it is, in grey, and then as other photos might show it."""
    grey = cv2.cvtColor(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return [
        *map(to_bytes, (crop, grey, mirrored(crop), 0.6 * crop, 0.6 * crop + 90, cv2.GaussianBlur(crop, (0, 0), 1.5)))
    ]


def _response(embeddings: Floats) -> _Response:
    """Summarise the embeddings of face x copy x dimension."""
    with np.errstate(all="ignore"):
        norms = np.linalg.norm(embeddings, axis=2, keepdims=True)
        units = embeddings / norms
    own, means = np.vecdot(units[:, :1], units).mean(axis=0), units.mean(axis=1)
    others = (means @ means.T)[np.triu_indices(len(means), 1)].mean()
    return _Response(float(own[2:].min() - others), float(1 - own[1]), float(norms[:, 0].mean()))
