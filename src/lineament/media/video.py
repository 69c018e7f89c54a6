"""A video file as a few upright frames a second, with the cuts between them."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from lineament.arrays import Floats
from lineament.errors import PhotoError
from lineament.media.containers import converted, open_container, picture_stream
from lineament.media.files import File, media_library, name_of, reading
from lineament.media.photos import Photo
from lineament.results import Box

MAX_HOURS, MAX_FRAME_PIXELS = 12, 8192 * 4352
INTERVAL = 0.25  # seconds between samples
_MAP = (64, 36)
_JUMP = 10  # seconds forward, or any step back, at which a stream's clock is taken to have been reset
_YCGCO, _BT2020_CONSTANT, _BT2020, _UNSPECIFIED = 8, 10, 9, 2  # colour spaces, by ITU-T H.273
_JOLT, _CUT = 4, 0.5  # grey levels, and the share of the frame that they make a cut in
_MOST_FRAMES = 64  # between two samples
_USUAL = 2.5  # times the change of the frames before
_Value = TypeVar("_Value", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Sample:
    time: float
    since: float  # when what it shows began: the cut before it, or halfway from the last sample
    cut: bool
    jolts: Floats  # each part's sudden change in grey levels, in each frame since the last sample
    frame: Any
    name: str
    stretch: float  # the width of its pixels over their height

    @cached_property
    def photo(self) -> Photo:
        return _photo(self.frame, self.stretch, self.name)

    def jolt(self, box: Box) -> float:
        """How much most of a box changed in any one frame. A cut changes it all at once, and a hand bit by bit."""
        rows, columns, _ = self.jolts.shape
        x1, y1, x2, y2 = np.array(box) * ([columns / self.photo.width, rows / self.photo.height] * 2)
        part = self.jolts[max(int(y1), 0) : math.ceil(y2), max(int(x1), 0) : math.ceil(x2)]
        return float(np.median(part, axis=(0, 1)).max()) if part.size else 0


class Video:
    def __init__(self, container: Any, library: Any, name: str) -> None:
        self._container, self._library, self._name = container, library, name
        if not (stream := picture_stream(container)):
            raise PhotoError(name, "truncated, or holds no video that can be decoded")
        self._stream = stream
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        stream.thread_type, stream.thread_count = "AUTO", 2
        # Parts of such a file can be joined end to end. It states no length, and its clock is no guide to a seek.
        flags = library.format.Flags(container.format.flags)
        self._may_jump = flags.ts_discont in flags
        stated = stream.duration * stream.time_base if stream.duration else (container.duration or 0) / 1e6
        is_guess = self._may_jump or flags.no_timestamps in flags  # a bare stream's is from its bit rate
        self.stated = 0 if is_guess else float(stated)
        if stream.width * stream.height > MAX_FRAME_PIXELS:
            raise PhotoError(name, f"frames of {stream.width} x {stream.height} are over the limit of 8K")
        if self.stated > MAX_HOURS * 3600:
            raise PhotoError(name, f"over the limit of {MAX_HOURS} hours; split it")
        self._stretch = min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)
        self.read, self._errors = 0.0, 0  # in seconds, and in packets
        self._heard = 0.0  # how far the other streams reach, where only the whole file states a length

    @property
    def dates(self) -> list[str]:
        """When it says that it was shot. Apple's tag comes first, since an edit resets the container's."""
        tags = {key.lower(): value for key, value in self._container.metadata.items()}
        names = "com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time"
        return [text for name in names if (text := tags.get(name)) and not text.startswith("1970-01-01T00")]

    @property
    def notes(self) -> list[str]:
        """What could not be read, once the video has been."""
        if self.read > MAX_HOURS * 3600:
            return [f"only its first {MAX_HOURS} hours were read; split it"]
        if max(self.read, self._heard) < self.stated - 1:
            return [f"truncated or damaged video: only {self.read:.1f} s of {self.stated:.1f} s could be read"]
        return [f"truncated or damaged video: {self._errors:,} of its frames could not be read"] * bool(self._errors)

    def samples(self) -> Iterator[Sample]:
        """Yield the frames to look at. The first of each shot is always one."""
        changes, last, before, sampled = deque[Floats](maxlen=3), None, None, -math.inf
        jolts = deque([np.zeros(_MAP[::-1], np.float32)], maxlen=_MOST_FRAMES)
        for time, frame in self._frames(self._packets()):
            with reading(self._name):
                grey, cut = _small_grey(frame), False
            if last is not None:
                change = np.abs(grey - last)
                jolt = np.maximum(change - _USUAL * np.max(changes, axis=0), 0) if changes else 0 * change
                cut = bool((jolt > _JOLT).mean() > _CUT)
                jolts.append(jolt)
                changes.append(change)
            if cut or time - sampled >= INTERVAL - 1e-3 or before != (frame.width, frame.height):
                since = time if cut or last is None else max((time + sampled) / 2, time - INTERVAL / 2)
                yield Sample(time, since, cut, _as_shown(np.dstack(jolts), frame), frame, self._name, self._stretch)
                jolts.clear()
                sampled = time
            last, before = grey, (frame.width, frame.height)
        if last is None:
            raise PhotoError(self._name, "truncated or damaged video: no frame could be read")

    def pictures(self, wanted: Callable[[float], bool]) -> Iterator[Photo]:
        """Yield every frame whose time is wanted."""
        frames = (frame for time, frame in self._frames(self._packets()) if wanted(time))
        return (_photo(frame, self._stretch, self._name) for frame in frames)

    def frame_at(self, moment: float) -> Photo:
        start, packets = (max(moment - 0.5, 0) + self._origin()) / self._stream.time_base, self._packets()
        if self._may_jump:
            packets = _from_keyframe(packets, start)
        elif self.stated:
            with suppress(self._library.FFmpegError):  # it is then read from its start
                self._container.seek(int(start), stream=self._stream)
        if not (frame := next((frame for time, frame in self._frames(packets) if time >= moment - 1e-3), None)):
            raise PhotoError(self._name, f"no frame at {moment:.1f} s")
        return _photo(frame, self._stretch, self._name)

    def _origin(self) -> float:
        return float((self._container.start_time or 0) / 1e6)

    def _packets(self) -> Iterator[Any]:
        """Yield the picture's packets, on a clock that goes on where a part was joined."""
        stream, shift, last, step, flagged = self._stream, 0, None, 0, deque[bool](maxlen=3)
        try:
            for packet in self._container.demux():
                if packet.stream.index != stream.index:
                    if packet.pts is not None and not stream.duration:
                        self._heard = max(self._heard, float(packet.pts * packet.time_base) - self._origin())
                    continue
                self._errors += packet.is_corrupt
                flagged.append(packet.is_corrupt)
                if self._may_jump and packet.dts is not None:
                    if last is not None and not 0 <= (packet.dts + shift - last) * stream.time_base < _JUMP:
                        shift = last + step - packet.dts
                        self._errors -= sum(flagged)  # a joint looks like lost packets
                        flagged.clear()
                    packet.dts += shift
                    packet.pts = None if packet.pts is None else packet.pts + shift
                    last, step = packet.dts, packet.duration or 1
                yield packet
        except self._library.FFmpegError:
            self._errors += 1

    def _frames(self, packets: Iterator[Any]) -> Iterator[tuple[float, Any]]:
        """Yield the frames, with their times as a player shows them."""
        origin, usual, time = self._origin(), 1 / float(self._stream.guessed_rate or 25), -math.inf
        for frame in chain.from_iterable(map(self._decoded, packets)):
            stated = None if frame.time is None else frame.time - origin
            time = max(stated if stated is not None and stated > time else time + usual, 0)
            self.read = time + (float(frame.duration * frame.time_base) if frame.duration else usual)
            if time > MAX_HOURS * 3600:
                return
            yield time, frame

    def _decoded(self, packet: Any) -> list[Any]:
        try:
            return list(packet.decode())
        except self._library.FFmpegError:
            self._errors += 1
            return []


@contextmanager
def open_video(source: File) -> Iterator[Video]:
    with open_container(source) as container:
        yield Video(container, media_library("av", source, "a video"), name_of(source))


def _from_keyframe(packets: Iterator[Any], start: float) -> Iterator[Any]:
    """Skip to the last keyframe before `start`, without decoding."""
    held: list[Any] = []
    for packet in packets:
        if packet.pts is not None and packet.pts > start:
            return chain(held, [packet], packets)
        if packet.is_keyframe and packet.pts is not None:
            held = []
        held.append(packet)
    return iter(held)


def _small_grey(frame: Any) -> Floats:
    if frame.format.name not in ("yuv420p", "yuvj420p", "yuv422p", "yuv444p", "nv12", "gray"):
        frame = _reformatted(frame, 4 * _MAP[0], 4 * _MAP[1], "gray")
    plane = frame.planes[0]
    step = max(1, frame.height // (4 * _MAP[1]))
    luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height : step, : frame.width : step]
    return np.asarray(cv2.resize(luma, _MAP, interpolation=cv2.INTER_AREA), np.float32)


def _photo(frame: Any, stretch: float, name: str) -> Photo:
    with reading(name):
        size = max(round(frame.width * stretch), 1), frame.height
        if frame.colorspace == _YCGCO:  # which FFmpeg's scaler lacks
            luma, green, orange = _reformatted(frame, *size, "yuv444p").to_ndarray().astype(np.int16)
            green, orange = green - 128, orange - 128
            planes = luma - green + orange, luma + green, luma - green - orange
            pixels = np.dstack(planes).clip(0, 255).astype(np.uint8)
        else:
            pixels = _reformatted(frame, *size, "rgb24").to_ndarray()
        if frame.interlaced_frame:  # its other lines are of another moment
            pixels = np.asarray(cv2.resize(pixels[::2], size, interpolation=cv2.INTER_CUBIC), np.uint8)
    return Photo(np.ascontiguousarray(_as_shown(pixels, frame)), name=name)


def _reformatted(frame: Any, width: int, height: int, form: str) -> Any:
    stated = frame.colorspace
    frame.colorspace = {_YCGCO: _UNSPECIFIED, _BT2020_CONSTANT: _BT2020}.get(stated, stated)
    try:
        return converted(frame, form, width, height)
    finally:
        frame.colorspace = stated


def _as_shown(values: NDArray[_Value], frame: Any) -> NDArray[_Value]:
    """Turn and mirror by the frame's display matrix, which takes x and y to a x + c y and b x + d y."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return values
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    values, across, down = (values.swapaxes(0, 1), c, b) if abs(b) > abs(a) else (values, a, d)
    return values[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
