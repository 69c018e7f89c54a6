"""The API against the library on the same photos: 16 clients with a photo each, then one client with 32 a request.

The clients share the server's cores.

usage: python benchmarks/api_throughput.py PHOTOS
"""

import json
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import pairwise
from pathlib import Path

import pytest
from measuring import serving
from sizes import sized

from lineament import EnrolmentEntry, Gallery, Recognizer
from lineament.results import to_json

CLIENTS, REQUESTS, ENROLLED, ROUNDS = sized((16, 200, 500, 9), (2, 2, 2, 1))
BATCH, BATCHES = sized((32, 25), (2, 1))
_own = threading.local()


def form(**fields: Path | str | list[Path] | list[str]) -> bytes:
    def part(name: str, value: Path | str) -> bytes:
        file, content = (
            (f'; filename="{value}"', value.read_bytes()) if isinstance(value, Path) else ("", value.encode())
        )
        return f'--edge-of-part\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'.encode() + content

    lists = {name: value if isinstance(value, list) else [value] for name, value in fields.items()}
    parts = [part(name, value) for name, values in lists.items() for value in values]
    return b"\r\n".join([*parts, b"--edge-of-part--\r\n"])


def post(port: int, route: str, body: bytes) -> bytes:
    if not hasattr(_own, "connection"):
        _own.connection = HTTPConnection("127.0.0.1", port)
    _own.connection.request("POST", route, body, {"Content-Type": "multipart/form-data; boundary=edge-of-part"})
    return _own.connection.getresponse().read()


def nearly(number: str) -> object:
    """A product of matrices is rounded otherwise when a batch is split otherwise."""
    return pytest.approx(float(number), abs=1e-5)


def timed(work, items, threads: int) -> tuple[float, list]:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(work, items))
    return time.perf_counter() - start, results


def compare(port: int, route: str, bodies: list[bytes], work, items, threads: int) -> None:
    ratios, rates = [], []
    for _ in range(ROUNDS):
        (ours, expected), (served, answers) = (
            timed(work, items, threads),
            timed(lambda body: post(port, route, body), bodies, CLIENTS),
        )
        ratios.append(ours / served)
        rates.append(len(bodies) / served)
    same = sum(json.loads(answer) == to_json(result) for answer, result in zip(answers, expected, strict=True))
    print(
        f"{route}: {statistics.median(ratios):.0%} of the library's throughput, "
        f"{statistics.median(rates):.0f} requests a second, {same} of {len(bodies)} answers the same"
    )


def compare_batches(port: int, route: str, bodies: list[bytes], work, batches: list[list[Path]]) -> None:
    """Time each batch in the library and then in a request, so that both meet the same load on the machine."""
    ratios, rates, same = [], [], 0
    for body, batch in zip(bodies, batches, strict=True):
        ours, (expected,) = timed(work, [batch], 1)
        served, (answer,) = timed(lambda body: post(port, route, body), [body], 1)
        ratios.append(ours / served)
        rates.append(len(batch) / served)
        same += sum(a == b for a, b in zip(json.loads(answer, parse_float=nearly), to_json(expected), strict=True))
    print(
        f"{route}: {statistics.median(ratios):.0%} of the library's throughput, "
        f"{statistics.median(rates):.0f} photos a second, {same} of {sum(map(len, batches))} answers the same"
    )


def measure_batches(port: int, gallery: Gallery, photos: list[Path]) -> None:
    """`gallery` is a copy of the one that is served, so that each enrols the photos for the first time."""

    def identify(batch):
        return [{"photo": str(photo), "faces": faces} for photo, faces in gallery.identify_each(batch)]

    def enroll(batch):
        entries = [EnrolmentEntry(photo.stem, photo, external_id=photo.stem) for photo in batch]
        return list(gallery.enroll_each(entries, new=True, face="largest"))

    batches = [photos[start : start + BATCH] for start in range(0, BATCH * BATCHES, BATCH)]
    compare_batches(port, "/api/batch/identify", [form(photo=batch) for batch in batches], identify, batches)
    bodies = [form(photo=batch, external_id=[photo.stem for photo in batch], face="largest") for batch in batches]
    compare_batches(port, "/api/batch/enroll", bodies, enroll, batches)


def main(folder: Path) -> None:
    recognizer = Recognizer()
    some = sorted(folder.rglob("*.jpg"))[: 2 * REQUESTS + BATCH * BATCHES + ENROLLED]
    photos = [photo for photo, faces in recognizer.faces_of_each(some) if isinstance(faces, list) and faces]
    probes, pairs = photos[:REQUESTS], list(pairwise(photos[: REQUESTS + 1]))
    with tempfile.TemporaryDirectory() as work, Gallery(Path(work, "people.db"), recognizer) as gallery:
        list(gallery.enroll_each(((photo.stem, photo) for photo in photos[-ENROLLED:]), face="largest"))
        with serving(Path(work, "people.db")) as port:
            bodies, threads = [form(a=a, b=b, face="largest") for a, b in pairs], recognizer.engine.pipeline.workers

            def verify(pair):
                return recognizer.verify(*pair, face_a="largest", face_b="largest")

            compare(port, "/api/verify", bodies, verify, pairs, threads)
            compare(port, "/api/identify", [form(photo=one) for one in probes], gallery.identify, probes, threads)
            gallery.copy(Path(work, "copy.db"))
            with Gallery(Path(work, "copy.db"), recognizer) as copy:
                measure_batches(port, copy, photos)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
