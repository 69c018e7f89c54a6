"""IJB-A, IJB-B and IJB-C: templates of stills and video frames, compared in pairs and searched in galleries."""

import os
import warnings
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from lineament.arrays import Integers
from lineament.datasets.layout import LayoutError, Line, find_file, is_whole, nearby_folders, stream_rows
from lineament.datasets.records import Benchmark, Pairs, Sample, Search
from lineament.errors import LineamentError, reason
from lineament.media.tables import read_table

_BOX_COLUMNS = ("face_x", "face_y", "face_width", "face_height")
_GALLERIES = {"ijbb": ("S1", "S2"), "ijbc": ("G1", "G2")}

# A list's templates by their id in the list: the template's number in the benchmark, and its subject.
Templates = dict[int, tuple[int, int]]


def read_ijb_a(root: Path) -> Benchmark:
    verify, search = find_file(root, "IJB-A_11_sets"), find_file(root, "IJB-A_1N_sets")
    official = _Official(root, Benchmark(str(root)), medium_column="media_id")
    for folder, split in _splits(verify):
        templates = official.templates(folder / f"verify_metadata_{split}.csv")
        official.benchmark.pairs.append(_pairs(folder / f"verify_comparisons_{split}.csv", templates))
    for folder, split in _splits(search):
        gallery, probes = (official.templates(folder / f"search_{role}_{split}.csv") for role in ("gallery", "probe"))
        official.benchmark.searches.append(_search(gallery, probes))
    if not official.benchmark.members:
        raise LayoutError("found no IJB-A_11_sets/split1 or IJB-A_1N_sets/split1")
    return official.benchmark


def read_ijb(root: Path, prefix: str) -> Benchmark:
    """Read IJB-B or IJB-C, whose files start with `prefix`, in either layout."""
    first, second = _GALLERIES[prefix]
    names = [f"{prefix}_1N_{role}.csv" for role in (f"gallery_{first}", f"gallery_{second}", "probe_mixed")]
    if faces := find_file(root, f"{prefix}_face_tid_mid.txt"):
        return _read_insightface(faces, prefix, [faces.with_name(name) for name in names])
    probe_list = find_file(root, names[-1])
    if probe_list is None:
        raise LayoutError(f"found no {names[-1]} or {prefix}_face_tid_mid.txt")
    official = _Official(root, Benchmark(str(probe_list.parent)), medium_column="sighting_id")
    *galleries, probes = (official.templates(probe_list.with_name(name)) for name in names)
    official.benchmark.searches = [_search(gallery, probes) for gallery in galleries]
    if (matches := probe_list.with_name(f"{prefix}_11_{first}_{second}_matches.csv")).exists():
        official.benchmark.pairs = [_pairs(matches, galleries[0] | galleries[1] | probes)]
    return official.benchmark


class _Official:
    """Reads the official lists of templates, in which a face is a file and a box."""

    def __init__(self, root: Path, benchmark: Benchmark, medium_column: str) -> None:
        self.benchmark = benchmark
        self._medium_column = medium_column
        holders = (folder for folder in nearby_folders(root) if (folder / "img").is_dir())
        self._photos = next(holders, root)
        self._by_stem: dict[str, dict[str, str]] = {}

    def templates(self, path: Path) -> Templates:
        found: Templates = {}
        optional = ("file", "filename", self._medium_column, *_BOX_COLUMNS)
        for row in read_table(path, ("template_id", "subject_id"), optional):
            cells = row.cells
            name = cells["file"] or cells["filename"]
            line = Line(
                f"{path}, line {row.line}", [cells[key] for key in ("template_id", "subject_id", *_BOX_COLUMNS)]
            )
            if not name:
                raise LineamentError(f"{line.origin}: no FILE or FILENAME")
            box = None
            if any(cell and cell.lower() != "nan" for cell in line.fields[2:]):
                x, y, width, height = line.numbers(slice(2, 6), "two ids and a box of four numbers")
                box = (x, y, x + width, y + height)
            template_id, subject = (line.whole(position, "a template id and a subject id") for position in (0, 1))
            sample = Sample(self._photo(name), box=box, origin=line.origin)
            found[template_id] = (
                self.benchmark.add((path, template_id), sample, cells[self._medium_column] or name),
                subject,
            )
        if not found:
            raise LineamentError(f"{path}: no rows under the header")
        return found

    def _photo(self, name: str) -> str:
        """Find a listed photo, whose extension on disk may differ."""
        path = os.path.join(self._photos, name)
        if os.path.exists(path):
            return path
        folder, file = os.path.split(path)
        if folder not in self._by_stem:
            present = os.listdir(folder) if os.path.isdir(folder) else []
            self._by_stem[folder] = {os.path.splitext(entry)[0]: entry for entry in present}
        return os.path.join(folder, self._by_stem[folder].get(os.path.splitext(file)[0], file))


def _read_insightface(faces: Path, prefix: str, search_lists: list[Path]) -> Benchmark:
    benchmark = Benchmark(str(faces.parent))
    expected, expected_points = "`image template medium`", "`image`, five x y points and a score"
    points_list = faces.with_name(f"{prefix}_name_5pts_score.txt")
    photos = os.path.normpath(faces.parent / ".." / "loose_crop")
    templates: Templates = {}
    for line, marks in zip_longest(
        stream_rows(faces, (3,), expected), stream_rows(points_list, (12,), expected_points)
    ):
        if line is None or marks is None:
            raise LineamentError(f"{points_list}: has {'fewer' if line else 'more'} lines than {faces.name}")
        if marks.fields[0] != line.fields[0]:
            raise marks.malformed(f"the image {line.fields[0]}, as in {faces.name}")
        landmarks = marks.numbers(slice(1, 11), expected_points)
        sample = Sample(os.path.join(photos, line.fields[0]), landmarks=landmarks, origin=line.origin)
        template_id = line.whole(1, expected)
        templates[template_id] = benchmark.add(template_id, sample, line.fields[2]), -1

    if (pair_list := faces.with_name(f"{prefix}_template_pair_label.txt")).exists():
        benchmark.pairs = [_pairs(pair_list, templates, labelled=True)]
    if all(path.exists() for path in search_lists):
        *galleries, probes = (_subjects(path, templates) for path in search_lists)
        benchmark.searches = [_search(gallery, probes) for gallery in galleries]
    if not benchmark.pairs and not benchmark.searches:
        raise LayoutError(f"found no {pair_list.name}")
    return benchmark


def _subjects(path: Path, known: Templates) -> Templates:
    found: Templates = {}
    expected = "the ids of a listed template and its subject"
    for row in read_table(path, ("template_id", "subject_id")):
        line = Line(f"{path}, line {row.line}", list(row.cells.values()))
        if (template_id := line.whole(0, expected)) not in known:
            raise line.malformed(expected)
        found[template_id] = known[template_id][0], line.whole(1, expected)
    if not found:
        raise LineamentError(f"{path}: no rows under the header")
    return found


def _splits(folder: Path | None) -> list[tuple[Path, int]]:
    numbered = [path for path in folder.glob("split*") if is_whole(path.name[5:])] if folder else []
    return sorted(((path, int(path.name[5:])) for path in numbered), key=lambda split: split[1])


def _search(gallery: Templates, probes: Templates) -> Search:
    positions = {subject: position for position, (_, subject) in enumerate(gallery.values())}
    return Search(
        gallery=np.array([number for number, _ in gallery.values()]),
        probes=np.array([number for number, _ in probes.values()]),
        mates=np.array([positions.get(subject, -1) for _, subject in probes.values()]),
    )


def _pairs(path: Path, templates: Templates, *, labelled: bool = False) -> Pairs:
    """Read a list of pairs with NumPy. Only a list that it rejects is read again, to name the line."""
    ids = np.array(sorted(templates))
    numbers, subjects = np.array([templates[template_id] for template_id in ids.tolist()]).T
    try:
        table = _load_numbers(path, None if labelled else ",")
    except ValueError:
        table = None
    if table is None or table.shape[1] != 2 + labelled or not np.isin(table[:, :2], ids).all():
        table = np.fromiter(_checked_numbers(path, templates, labelled), np.int64).reshape(-1, 2 + labelled)
    if not len(table):
        raise LineamentError(f"{path}: the list has no pairs")
    left, right = (np.searchsorted(ids, column).astype(np.int32) for column in table.T[:2])
    same = table[:, 2] > 0 if labelled else subjects[left] == subjects[right]
    return Pairs(numbers.astype(np.int32)[left], numbers.astype(np.int32)[right], same)


def _load_numbers(path: Path, separator: str | None) -> Integers:
    try:
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which the caller reports
            return np.loadtxt(path, np.int32, delimiter=separator, ndmin=2, encoding="utf-8-sig")
    except OSError as error:
        raise LineamentError(f"{path}: {reason(error)}") from error


def _checked_numbers(path: Path, templates: Templates, labelled: bool) -> Iterator[int]:
    expected = "the ids of two listed templates" + " and a label" * labelled
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, text in enumerate(file, start=1):
            fields = text.replace(",", " ").replace(";", " ").replace('"', " ").split()
            if not fields or (number == 1 and not any(map(is_whole, fields))):
                continue
            line = Line(f"{path}, line {number}", fields)
            values = [line.whole(position, expected) for position in range(len(fields))]
            if len(values) != 2 + labelled or values[0] not in templates or values[1] not in templates:
                raise line.malformed(expected)
            yield from values
