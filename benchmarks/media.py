"""Video and documents: speed, memory, tracks and their error rates.

usage: python benchmarks/media.py DATA [speed] [clips] [hands] [film] [small] [pdf] [long_pdf] [others]
"""

import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import pypdfium2
from markdown_tables import print_table
from measuring import run_python
from PIL import Image
from sizes import sized
from unseen_people import crops_by_person

from lineament import Recognizer
from lineament.clustering.tracks import FrameFace, Tracker
from lineament.degradations.degrade import preset

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from made_media import acted, pdf_with, with_hand, write_film

FRAMES = sized(12, 2)  # of a track


def portraits(data: Path, count: int) -> list[Image.Image]:
    people = crops_by_person(data, {"test"})
    return [Image.open(theirs[0][0].path) for theirs in random.Random(0).sample(people, count)]


def speed(data: Path, work: Path) -> None:
    """Real clips, one after another, enlarged to 720p. The peer is decoding alone."""

    def frames() -> Iterator[np.ndarray]:
        while True:
            for clip in sorted((data / "clips/signers").iterdir()):
                yield from (
                    frame.to_ndarray(width=1280, height=720, format="rgb24") for frame in av.open(clip).decode(video=0)
                )

    rows = []
    for seconds in sized((30, 150), (1,)):
        film = write_film(work / f"{seconds}.mp4", zip(np.arange(0, seconds, 1 / 30), frames(), strict=False))
        decoding = run_python("-c", f"import av; all(av.open({str(film)!r}).decode(video=0))")
        cost = run_python("-m", "lineament", "scan", work / f"{seconds}.db", film)
        rows.append(
            [
                f"{seconds} s",
                f"{seconds / cost.seconds:.1f}",
                f"{cost.seconds / decoding.seconds:.1f}",
                f"{cost.megabytes:.0f}",
            ]
        )
    print_table(["720p at 30 frames a second", "Times real time", "Time over decoding alone", "Peak MB"], rows)


def clips(data: Path, work: Path) -> None:
    recognizer, rows = Recognizer(), []
    for clip in sorted((data / "clips").rglob("*.*")):
        start = time.perf_counter()
        tracks = recognizer.faces(clip)
        rows.append(
            [
                clip.name,
                str(len(tracks)),
                ", ".join(f"{one.start:.1f}-{one.end:.1f}" for one in tracks[:4]),
                f"{time.perf_counter() - start:.1f}",
            ]
        )
    print_table(["Clip", "Tracks", "The first spans", "Seconds"], rows)


def hands(data: Path, work: Path) -> None:
    """The real clips, with a drawn hand that passes over the face at a random moment and place."""
    recognizer, chance, counts = Recognizer(), np.random.default_rng(1), []
    for clip in sorted((data / "clips/signers").iterdir()) * sized(5, 1):
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in av.open(clip).decode(video=0)]
        (face,) = recognizer.faces(frames[len(frames) // 2][1], face="largest")
        start, rest, *offset = chance.uniform((0, 0.1, -0.5, -0.1), (1.2, 1.2, 0.5, 0.6))
        counts.append(
            len(recognizer.faces(write_film(work / "a.mp4", with_hand(frames, face.box, start, rest, offset))))
        )
    print(f"With a hand over the face, {counts.count(1)} of {len(counts)} clips give one track\n")


def film(data: Path, work: Path) -> None:
    """Four people follow one another in one place, before one wall, and two come and go beside them."""
    spans, recognizer, rows = (
        [(0, 2, 40), (1.1, 4.4, 340), (2, 4.9, 40), (4.9, 6.6, 40), (5.3, 9, 340), (6.6, 9, 40)],
        Recognizer(),
        [],
    )
    faces = portraits(data, sized(30, 6))
    for side in sized((256, 96), (96,)):
        right, worst = 0, 0.0
        for first in range(0, len(faces), 6):
            parts = [(face.resize((side, side)), *span) for face, span in zip(faces[first:], spans, strict=False)]
            tracks = recognizer.faces(write_film(work / "film.mp4", acted(parts, 9)))
            if len(tracks) == 6:
                right, worst = (
                    right + 1,
                    max(worst, *(abs(one.start - span[0]) for one, span in zip(tracks, spans, strict=True))),
                )
        rows.append([f"{side} px", f"{right} of {len(faces) // 6}", f"{worst:.2f} s"])
    print_table(["Portraits of", "Films with six tracks", "The worst start"], rows)


def small(data: Path, work: Path) -> None:
    """A track is copies of one photo's crop at 20 px, each misplaced and noised on its own."""
    people = [theirs for theirs in crops_by_person(data, {"test"}) if len(theirs) > 1]
    recognizer, chance = Recognizer(), np.random.default_rng(0)
    enrolled, middles, tracks = recognizer.engine.embed([theirs[0][1] for theirs in people]), [], []
    for theirs in people:
        faces, tracker = (
            recognizer.engine.embed([theirs[1][1].degraded(preset("small-20"), chance) for _ in range(FRAMES)]),
            Tracker(),
        )
        profiles = recognizer.engine.judge.profiles_of(faces)
        for number, (face, weight) in enumerate(zip(faces, profiles.usable * profiles.base_quality, strict=True)):
            tracker.step(
                number / 4, number / 4, [FrameFace(face, profiles.scored[number], float(weight), 0)], cut=False
            )
        middles.append(faces[FRAMES // 2])
        tracks.append(max(tracker.finish(3), key=lambda one: one.end - one.start))
    rows, strangers = [], ~np.eye(len(people), dtype=bool)
    for name, probes in (("The middle frame", middles), ("The track", tracks)):
        table, among = recognizer.compare(probes, enrolled, fmr=1e-3), recognizer.compare(probes, probes, fmr=1e-3)
        figures = (
            100 * (table.score.argmax(axis=1) == np.arange(len(people))).mean(),
            100 * table.match.diagonal().mean(),
        )
        rows.append(
            [
                name,
                *(
                    f"{each:.1f}"
                    for each in (*figures, *(1000 * one.match[strangers].mean() for one in (table, among)))
                ),
            ]
        )
    print(f"{len(people)} test people, and a stated rate of 1 in 1,000\n")
    print_table(["Probe", "Rank-1", "Matched", "Strangers' photos matched, in 1,000", "Strangers' probes"], rows)


def pdf(data: Path, work: Path) -> None:
    rows, faces = [], portraits(data, sized(50, 2))
    for pages in sized((50, 500), (2,)):
        sheets = [Image.new("RGB", (850, 1100), "white") for _ in faces]
        for number, sheet in enumerate(sheets):
            sheet.paste(faces[number], (100, 100)), sheet.paste(faces[number - 1], (450, 500))
        sheets[0].save(
            book := work / f"{pages}.pdf", save_all=True, append_images=(sheets * 10)[1:pages], resolution=100
        )
        cost = run_python("-m", "lineament", "scan", work / f"book{pages}.db", book)
        rows.append([str(pages), f"{cost.megabytes:.0f}"])
    print_table(["Pages", "Peak MB"], rows)


def long_pdf(data: Path, work: Path) -> None:
    """Pages with no picture, where the time goes into the document and not into faces."""
    recognizer, rows = Recognizer(), []
    text = pypdfium2.PdfDocument(pdf_with(Image.new("RGB", (1, 1)), "unused"))
    recognizer.faces(portraits(data, 1)[0])
    for kind in ("Blank", "Text and a box"):
        seconds = []
        for pages in sized((1000, 10_000), (1, 2)):
            book = pypdfium2.PdfDocument.new()
            if kind == "Blank":
                for _ in range(pages):
                    book.new_page(595, 842).close()
            else:
                book.import_pages(text, [0] * pages)
            book.save(work / "long.pdf")
            start = time.perf_counter()
            recognizer.faces(work / "long.pdf")
            seconds.append(time.perf_counter() - start)
        rows.append([kind, *(f"{value:.2f}" for value in (*seconds, seconds[1] / seconds[0]))])
    print_table(["Pages of", "Seconds for 1,000", "For 10,000", "Ratio"], rows)


def others(data: Path, work: Path) -> None:
    """Files that are no pictures: text, noise and zip archives of 20 kB. The peer is a scan without them."""
    (folder := work / "others").mkdir()
    portraits(data, 1)[0].save(folder / "a.jpg")
    alone = [run_python("-m", "lineament", "scan", work / "alone.db", folder).seconds for _ in range(2)]
    for number in range(sized(10_000, 3)):
        noise = random.Random(number).randbytes(20_000)
        kinds = [("txt", noise[:10_000].hex(" ", 3).encode()), ("bin", noise), ("docx", b"PK\3\4" + noise)]
        (folder / f"{number}.{kinds[number % 3][0]}").write_bytes(kinds[number % 3][1])
    among = [run_python("-m", "lineament", "scan", work / "among.db", folder).seconds for _ in range(2)]
    print_table(
        ["Scan", "Seconds alone", "Beside the other files"],
        ([name, f"{a:.1f}", f"{b:.1f}"] for name, a, b in zip(("First", "Next"), alone, among, strict=True)),
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for part in (speed, clips, hands, film, small, pdf, long_pdf, others):
            if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                part(Path(sys.argv[1]), Path(folder))
