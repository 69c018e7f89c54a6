"""The API with 16 clients, against the library on the same photos. The clients share the server's cores.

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

from measuring import serving
from sizes import sized

from lineament import Gallery, Recognizer
from lineament.results import to_json

CLIENTS, REQUESTS, ENROLLED, ROUNDS = sized((16, 200, 500, 9), (2, 2, 2, 1))
_own = threading.local()


def form(**fields: Path | str) -> bytes:
    def part(name: str, value: Path | str) -> bytes:
        file, content = (
            (f'; filename="{value}"', value.read_bytes()) if isinstance(value, Path) else ("", value.encode())
        )
        return f'--edge-of-part\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'.encode() + content

    return b"\r\n".join([*(part(*field) for field in fields.items()), b"--edge-of-part--\r\n"])


def post(port: int, route: str, body: bytes) -> bytes:
    if not hasattr(_own, "connection"):
        _own.connection = HTTPConnection("127.0.0.1", port)
    _own.connection.request("POST", route, body, {"Content-Type": "multipart/form-data; boundary=edge-of-part"})
    return _own.connection.getresponse().read()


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


def main(folder: Path) -> None:
    recognizer = Recognizer()
    some = sorted(folder.rglob("*.jpg"))[: 2 * REQUESTS + ENROLLED]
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


if __name__ == "__main__":
    main(Path(sys.argv[1]))
