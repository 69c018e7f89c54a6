"""A video file as a few upright frames a second, with the cuts between them."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.errors import PhotoError, reason
from lineament.media.kinds import File, container_of, media_library, name_of, open_file
from lineament.media.photos import Photo
from lineament.results import Box

MAX_HOURS, MAX_FRAME_PIXELS = 12, 8192 * 4352
INTERVAL = 0.25  # seconds between samples
_MAP = (64, 36)
_JOLT, _CUT = 4, 0.5  # grey levels, and the share of the frame that they make a cut in
_USUAL = 2.5  # times the change of the frames before


@dataclass(frozen=True, eq=False)
class Sample:
    time: float
    since: float  # when what it shows began: the cut before it, or halfway from the last sample
    cut: bool
    jolts: Floats  # each part's most sudden change since the last sample, in grey levels
    frame: Any
    name: str
    stretch: float  # the width of its pixels over their height

    @cached_property
    def photo(self) -> Photo:
        return Photo(_upright(self.frame, self.stretch), name=self.name)

    def jolt(self, box: Box) -> float:
        rows, columns = self.jolts.shape
        x1, y1, x2, y2 = np.array(box) * ([columns / self.photo.width, rows / self.photo.height] * 2)
        part = self.jolts[max(int(y1), 0) : math.ceil(y2), max(int(x1), 0) : math.ceil(x2)]
        return float(part.mean()) if part.size else 0


class Video:
    def __init__(self, container: Any, library: Any, name: str) -> None:
        self._container, self._library, self._name = container, library, name
        films = [
            one for one in container.streams.video if not one.disposition & library.stream.Disposition.attached_pic
        ]
        if not films or not films[0].codec_context:
            raise PhotoError(name, "truncated, or holds no video that can be decoded")
        self._stream = stream = films[0]
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        stream.thread_type, stream.thread_count = "AUTO", 2
        self.stated = float(stream.duration * stream.time_base if stream.duration else (container.duration or 0) / 1e6)
        if stream.width * stream.height > MAX_FRAME_PIXELS:
            raise PhotoError(name, f"frames of {stream.width} x {stream.height} are over the limit of 8K")
        if self.stated > MAX_HOURS * 3600:
            raise PhotoError(name, f"over the limit of {MAX_HOURS} hours; split it")
        self._stretch = min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)
        self.read, self._errors = 0.0, 0  # in seconds, and in packets

    @property
    def notes(self) -> list[str]:
        """What could not be read, once the video has been."""
        if self.read < self.stated - 1 or self.read > MAX_HOURS * 3600:
            return [f"truncated or damaged video: only {self.read:.1f} s of {self.stated:.1f} s could be read"]
        return [f"truncated or damaged video: {self._errors:,} of its frames could not be read"] * bool(self._errors)

    def samples(self) -> Iterator[Sample]:
        """Yield the frames to look at. The first of each shot is always one."""
        changes, last, before, sampled = deque[Floats](maxlen=3), None, None, -math.inf
        jolts = np.zeros(_MAP[::-1], np.float32)
        for time, frame in self._frames():
            grey, cut = _small_grey(frame), False
            if last is not None:
                change = np.abs(grey - last)
                jolt = np.maximum(change - _USUAL * np.max(changes, axis=0), 0) if changes else 0 * change
                cut, jolts = bool((jolt > _JOLT).mean() > _CUT), np.maximum(jolts, jolt)
                changes.append(change)
            if cut or time - sampled >= INTERVAL - 1e-3 or before != (frame.width, frame.height):
                since = time if cut or last is None else max((time + sampled) / 2, time - INTERVAL / 2)
                turned = np.rot90(jolts, round(frame.rotation / 90))
                yield Sample(time, since, cut, turned, frame, self._name, self._stretch)
                jolts, sampled = np.zeros_like(jolts), time
            last, before = grey, (frame.width, frame.height)
        if last is None:
            raise PhotoError(self._name, "truncated or damaged video: no frame could be read")

    def pictures(self, wanted: Callable[[float], bool]) -> Iterator[Photo]:
        """Yield every frame whose time is wanted."""
        frames = (frame for time, frame in self._frames() if wanted(time))
        return (Photo(_upright(frame, self._stretch), name=self._name) for frame in frames)

    def frame_at(self, moment: float) -> Photo:
        origin = self._origin()
        self._container.seek(int((max(moment - 0.5, 0) + origin) / self._stream.time_base), stream=self._stream)
        if not (frame := next((frame for time, frame in self._frames() if time >= moment - 1e-3), None)):
            raise PhotoError(self._name, f"no frame at {moment:.1f} s")
        return Photo(_upright(frame, self._stretch), name=self._name)

    def _origin(self) -> float:
        return float((self._container.start_time or 0) / 1e6)

    def _frames(self) -> Iterator[tuple[float, Any]]:
        """Yield the frames, with their times as a player shows them."""
        origin, usual, time = self._origin(), 1 / float(self._stream.guessed_rate or 25), -math.inf
        try:
            for packet in self._container.demux(self._stream):
                self._errors += packet.is_corrupt
                for frame in self._decoded(packet):
                    stated = None if frame.time is None else frame.time - origin
                    time = max(stated if stated is not None and stated > time else time + usual, 0)
                    self.read = time + (float(frame.duration * frame.time_base) if frame.duration else usual)
                    if time > MAX_HOURS * 3600:
                        return
                    yield time, frame
        except self._library.FFmpegError:
            self._errors += 1

    def _decoded(self, packet: Any) -> list[Any]:
        try:
            return list(packet.decode())
        except self._library.FFmpegError:
            self._errors += 1
            return []


@contextmanager
def open_video(source: File) -> Iterator[Video]:
    """Open a video. The decoder gets the open file and its format, and no means to open another file or an address."""
    library, name = media_library("av", source, "a video"), name_of(source)

    def refuse(*_: object) -> None:
        raise PermissionError

    with open_file(source) as file:
        options = {"protocol_whitelist": "none", "format_whitelist": (form := container_of(file.read(1024)))}
        file.seek(0)
        try:
            container = library.open(file, "r", form, options, metadata_errors="replace", io_open=refuse)
        except (library.FFmpegError, OSError, ValueError) as error:
            raise PhotoError(name, f"truncated or damaged video ({reason(error)})") from error
        with container:
            yield Video(container, library, name)


def _small_grey(frame: Any) -> Floats:
    if frame.format.name not in ("yuv420p", "yuvj420p", "yuv422p", "yuv444p", "nv12", "gray"):
        frame = frame.reformat(4 * _MAP[0], 4 * _MAP[1], "gray")
    plane = frame.planes[0]
    step = max(1, frame.height // (4 * _MAP[1]))
    luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height : step, : frame.width : step]
    return np.asarray(cv2.resize(luma, _MAP, interpolation=cv2.INTER_AREA), np.float32)


def _upright(frame: Any, stretch: float) -> Pixels:
    pixels = frame.to_ndarray(width=max(round(frame.width * stretch), 1), format="rgb24")
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
