"""Print the `int8_ranges` of an encoder's card, from the activations of CelebA's training faces.

usage: python scripts/fit_int8_ranges.py DATA [MODEL]
"""

import sys
from pathlib import Path

import celeba

from lineament.faces.align import CROP_SIDE
from lineament.faces.pipeline import Pipeline
from lineament.models.files import obtain
from lineament.models.graph import read_graph, usual_ranges
from lineament.models.openvino_import import ov
from lineament.models.registry import encoder_card
from lineament.photos import Photo


def main(data: Path, model: str = "sface") -> None:
    card, core = encoder_card(model), ov.Core()
    pipeline = Pipeline.load(card, threads=None, precision="float32")
    graph = read_graph(core, card, obtain([card.file])[0], CROP_SIDE)
    portraits = celeba.hq_portraits(data, "train")[::400] + celeba.small_portraits(data, "train")[::1000]
    crops = [crop for portrait in portraits for crop in pipeline.crops(Photo(portrait.path), "all", aligned=False)]
    print(usual_ranges(core, graph, [crop.pixels for crop in crops]))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
