"""InsightFace's training packs, in MXNet's RecordIO format: train.rec, with its offsets in train.idx."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lineament.errors import LineamentError, PhotoError, reason
from lineament.media.tables import read_text

_MAGIC = struct.pack("<I", 0xCED7230A)
_HEADER = struct.Struct("<IfQQ")  # a count of labels that follow, a lone label, two ids
_WHOLE, _LAST_PART = 0, 3


class Record(NamedTuple):
    labels: tuple[float, ...]
    image: bytes


def list_images(pack: Path) -> Iterator[tuple[int, int | PhotoError]]:
    """The offset of each image's record, with its class or why that cannot be read."""
    offsets = _read_index(pack.with_suffix(".idx"))
    try:
        with pack.open("rb") as file:
            if 0 in offsets and not (first := _read(file, offsets[0], pack)).image:  # it says where the images end
                offsets = {key: offset for key, offset in offsets.items() if 0 < key < first.labels[0]}
            for offset in sorted(offsets.values()):
                try:
                    yield offset, int(_read(file, offset, pack).labels[0])
                except PhotoError as error:
                    yield offset, error
    except OSError as error:
        raise LineamentError(f"{pack}: {reason(error)}") from error


def read_image(pack: str, offset: int) -> bytes:
    with open(pack, "rb") as file:
        return _read(file, offset, pack).image


def _read_index(path: Path) -> dict[int, int]:
    offsets = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        fields = line.split()
        if len(fields) == 2 and all(field.isdecimal() and len(field) < 19 for field in fields):
            offsets[int(fields[0])] = int(fields[1])
        elif fields:
            raise LineamentError(f"{path}, line {number}: expected `key offset`, got {line[:100]!r}")
    return offsets


def _read(file: BinaryIO, offset: int, pack: str | Path) -> Record:
    damaged = PhotoError(f"{pack}, byte {offset}", "damaged or truncated record")
    size, parts = os.fstat(file.fileno()).st_size, []
    while True:
        file.seek(offset)
        frame = file.read(8)
        continuation, length = divmod(int.from_bytes(frame[4:], "little"), 2**29)
        if frame[:4] != _MAGIC or offset + 8 + length > size:
            raise damaged
        parts.append(file.read(length))
        offset += 8 + length + -length % 4
        if continuation in (_WHOLE, _LAST_PART):
            break
    payload = _MAGIC.join(parts)  # the writer cut it wherever it held these bytes
    try:
        count, label, _, _ = _HEADER.unpack_from(payload)
        labels = struct.unpack_from(f"<{count}f", payload, _HEADER.size) or (label,)
    except struct.error:
        raise damaged from None
    if not abs(labels[0]) < 2**31:
        raise damaged
    return Record(labels, payload[_HEADER.size + 4 * count :])
