"""How long each stage takes on one core, against the least that this CPU could take over it.

usage: python benchmarks/stage_limits.py LFW_PHOTOS

A network's limit is its multiply-adds at the rate of a large matrix product, which is doubled for the layers in int8.
That holds with AVX2 alone; int8 instructions do better. Decoding's is the time to read a JPEG's bit stream.
"""

import math
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from embed_speed import composed
from markdown_tables import print_table
from PIL import Image
from sizes import sized
from threadpoolctl import threadpool_limits

from lineament import Recognizer
from lineament.media.photos import Photo
from lineament.models.cards import SFACE, YUNET, Card
from lineament.models.files import obtain
from lineament.models.graph import dense_layers, read_graph
from lineament.models.openvino_import import ov

ROUNDS = sized(31, 1)


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def float_multiply_adds(card: Card, height: int, width: int) -> float:
    """A network's multiply-adds, where one in int8 counts as a half."""
    graph = read_graph(ov.Core(), card, obtain([card.file])[0], None if card is YUNET else height)
    graph.reshape([1, height, width, 3])
    in_int8, total = dense_layers(graph) if card.int8_ranges else [], 0.0
    for node in graph.get_ordered_ops():
        if node.get_type_name() in ("Convolution", "GroupConvolution", "MatMul"):
            places = math.prod([*node.get_output_shape(0)][2:])
            total += places * math.prod(node.get_input_shape(1)) / (1 + (node in in_int8))
    return total


def bit_stream(path: Path) -> None:
    with Image.open(path) as image:
        image.draft("L", (image.width // 8, image.height // 8))
        image.load()


def main(lfw: Path) -> None:
    photos, pipeline = sorted(lfw.glob("*/*.jpg")), Recognizer(threads=1).engine.pipeline
    square = np.ones((1024, 1024), np.float32)
    with threadpool_limits(1):
        rate = len(square) ** 3 / milliseconds(lambda: square @ square)
    print(f"One core does {rate / 1e6:.0f} billion multiply-adds a second in float32")
    with tempfile.TemporaryDirectory() as work:
        (large,) = composed(photos, 1, 1, 1, 1600, Path(work, "large"), busy=True).iterdir()
        photo = Photo(large)
        rows = [("Decoding a 12 MP JPEG at half size", lambda: Photo(large), milliseconds(lambda: bit_stream(large)))]
        for title, width, height in (("Its survey", 1024, 768), ("An overview", 224, 224), ("A close-up", 128, 128)):
            picture, least = photo.resized(width, height), float_multiply_adds(YUNET, height, width) / rate
            rows.append((f"{title}, {width} x {height}", lambda it=picture: pipeline.finder.detector(it, 0.3), least))
        crop = photo.resized(112, 112)
        rows.append(("SFace", lambda: pipeline.encoder([crop]), float_multiply_adds(SFACE, 112, 112) / rate))
        timed = [(title, milliseconds(stage), least) for title, stage, least in rows]
    cells = [[title, f"{took:.1f}", f"{least:.1f}", f"{took / least:.1f}x"] for title, took, least in timed]
    print_table(["Stage", "ms", "Its limit", "Over the limit"], cells)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
