"""YouTube Faces: pairs of videos, each a folder of frames."""

import os
from pathlib import Path

import numpy as np

from lineament.datasets.layout import Line, find_photo_folder, read_lines, read_rows, require_list
from lineament.datasets.records import Benchmark, Sample
from lineament.media.folders import list_photos


def read_ytf(root: Path, max_frames: int | None = None) -> Benchmark:
    source = require_list(root, "splits.txt", "splits_corrected.txt")
    expected = "`split, pair, name/video, name/video, 1 or 0`"
    lines = read_rows(source, (5, 6), expected)  # where there is a sixth column, it corrects the fifth
    frames_folder = find_photo_folder(root, (line.fields[2] for line in lines), preferred=("frame_images_DB",))
    benchmark = Benchmark(str(source))

    def video(name: str, line: Line) -> int:
        if name not in benchmark.templates:
            folder = str(frames_folder / name)
            # A missing or empty folder stands as its own frame, and is reported like any missing photo.
            frames = sorted(list_photos([folder], stills=True).photos, key=lambda path: (len(path), path)) or [folder]
            if max_frames and len(frames) > max_frames:
                frames = [frames[index] for index in np.linspace(0, len(frames) - 1, max_frames).round().astype(int)]
            boxes = _boxes(frames_folder, name.partition("/")[0])
            for frame in frames:
                benchmark.add(name, Sample(frame, box=boxes.get(os.path.normpath(frame)), origin=line.origin))
        return benchmark.templates[name]

    rows = []
    for line in lines:
        if line.fields[-1] not in ("0", "1"):
            raise line.malformed(expected)
        rows.append((video(line.fields[2], line), video(line.fields[3], line), line.fields[-1] == "1"))
    benchmark.set_pairs(rows, np.array([line.whole(0, expected) for line in lines]))
    return benchmark


def _boxes(frames_folder: Path, person: str) -> dict[str, tuple[float, ...]]:
    path = frames_folder / f"{person}.labeled_faces.txt"
    expected = "`frame, unused, centre x, centre y, width, height, ...`"
    boxes: dict[str, tuple[float, ...]] = {}
    for line in read_lines(path) if path.is_file() else []:
        if len(line.fields) < 6:
            raise line.malformed(expected)
        x, y, width, height = line.numbers(slice(2, 6), expected)
        frame = os.path.normpath(frames_folder / line.fields[0].replace("\\", "/"))
        boxes[frame] = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return boxes
