"""Print the `int8_ranges` of an encoder's card, from the activations of CelebA's training faces.

usage: python scripts/fit_int8_ranges.py DATA [MODEL]
"""

import sys
from pathlib import Path

import celeba
import numpy as np

from lineament.faces.align import CROP_SIDE
from lineament.faces.pipeline import Pipeline
from lineament.models.files import obtain
from lineament.models.graph import dense_layers, read_graph
from lineament.models.openvino_import import ov
from lineament.models.registry import encoder_card
from lineament.photos import Photo

# The share of values clipped at each end. More harms sharp faces; less coarsens the steps, which harms blurred ones.
CLIPPED = 2e-5


def main(data: Path, model: str = "sface") -> None:
    card, core = encoder_card(model), ov.Core()
    pipeline = Pipeline.load(card, threads=None, precision="float32")
    graph = read_graph(core, card, obtain([card.file])[0], CROP_SIDE)
    inputs = ov.Model([layer.input_value(0) for layer in dense_layers(graph)], graph.get_parameters())
    probe = core.compile_model(inputs, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    portraits = celeba.hq_portraits(data, "train")[::400] + celeba.small_portraits(data, "train")[::1000]
    crops = [crop for portrait in portraits for crop in pipeline.crops(Photo(portrait.path), "all", aligned=False)]
    layers = zip(*(probe(crop.pixels[np.newaxis]).to_tuple() for crop in crops), strict=True)
    print(tuple(tuple(round(float(end), 2) for end in np.quantile(layer, [CLIPPED, 1 - CLIPPED])) for layer in layers))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
