"""Join the faces of a video's frames into tracks, each with one template. Only a track's best face is held."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lineament.arrays import Floats
from lineament.media.boxes import one_to_one
from lineament.results import Box, Face

_NEXT_SAMPLE, _HIDDEN, _LONGEST_GAP = 0.6, 1.2, 3.0  # seconds; the second is for a face that is back in its very place
# The least likeness with a track's last faces: while nothing else changes; after a gap; and where the picture jumped.
_STEADY, _STEADY_IF_POOR, _AFTER_GAP, _AFTER_JOLT = 0.35, 0.15, 0.45, 0.7
_SAME_AS_TEMPLATE = 0.2  # for a clear face, so that a dissolve does not carry a track over to someone else
_FARTHEST = 2.5  # face widths; someone who comes back elsewhere was not there in between
_IN_PLACE = 0.5  # face widths
_JOLT = 4  # grey levels
_SURE = {1: 0.9, 2: 0.78, 3: 0.75}  # the confidence at which so few sightings are a track, and not a passing hand


class FrameFace(NamedTuple):
    face: Face
    scored: Floats  # its embedding, as the scorer maps it
    weight: float  # in a template
    jolt: float  # how suddenly its place changed


class _Track:
    def __init__(self, start: float, behind: Sequence["_Track"]) -> None:
        self.behind = behind  # the tracks that were lost in its place as it began
        self.start, self.end, self.seen, self.count = start, start, start, 0
        self._total: Floats | float = 0
        self._scored: Floats | float = 0
        self._weights, self._recent, self._merit = 0.0, deque[Floats](maxlen=3), -1.0

    def add(self, frame_face: FrameFace, time: float) -> None:
        face, weight = frame_face.face, max(frame_face.weight, 1e-3)
        self._total, self._weights = self._total + weight * face.embedding, self._weights + weight
        self._scored = self._scored + weight * frame_face.scored
        self._recent.append(frame_face.scored)
        self._box, self.seen, self.count = face.box, time, self.count + 1
        if (merit := weight * face.confidence) > self._merit:
            self._merit, self.best = merit, replace(face, moment=round(time, 3))

    def fit(self, frame_face: FrameFace, time: float) -> float | None:
        """How well a face continues it, if it can."""
        face, gap = frame_face.face, time - self.seen
        moved, grown = self.distance(face.box), _place(face.box)[1] / _place(self._box)[1]
        if moved > min(1 + 2 * gap, _FARTHEST) or abs(math.log(grown)) > 0.4 + gap / 2:
            return None
        whole = float(frame_face.scored @ self._scored / np.linalg.norm(self._scored))
        score = max(whole, *(float(frame_face.scored @ other) for other in self._recent))
        if frame_face.jolt > _JOLT:
            least = _AFTER_JOLT if moved < 0.3 else _AFTER_GAP
        elif self.end < time - (_HIDDEN if moved < 0.3 else _NEXT_SAMPLE) or moved > 0.7:
            least = _AFTER_GAP
        else:
            least = _STEADY_IF_POOR if face.reasons else _STEADY
        return score - moved if score >= least and (face.reasons or whole >= _SAME_AS_TEMPLATE) else None

    def distance(self, box: Box) -> float:
        """How far a box is from its last one, in face widths."""
        (centre, size), (its_centre, its_size) = _place(self._box), _place(box)
        return math.dist(centre, its_centre) / max(size, its_size)

    def was_cover(self, now: float) -> bool:
        """Whether it only showed another track's face while something passed over it, as that face is now back."""
        back = (
            one.face() for one in self.behind if one.seen == now > self.seen and one.distance(self._box) < _IN_PLACE
        )
        return any(face.embedding @ self.face().embedding >= _STEADY for face in back)

    def face(self) -> Face:
        mean = np.asarray(self._total / self._weights, np.float32)
        length = float(np.linalg.norm(mean))
        start, end = round(self.start, 3), round(max(self.end, self.seen + 1e-3), 3)
        return replace(self.best, embedding=mean / np.float32(length), agreement=min(length, 1), start=start, end=end)


class Tracker:
    def __init__(self) -> None:
        self._open: list[_Track] = []
        self._last = -math.inf

    def step(self, time: float, since: float, frame_faces: Sequence[FrameFace], *, cut: bool) -> list[Face]:
        """Takes one sample, and gives the tracks that have ended."""
        ended = self._close(since, [one for one in self._open if cut or self._last - one.seen > _LONGEST_GAP])
        fits = [
            (fit, one, other)
            for one, frame_face in enumerate(frame_faces)
            for other, track in enumerate(self._open)
            if (fit := track.fit(frame_face, time)) is not None
        ]
        pairs = one_to_one(fits)
        lost = [track for other, track in enumerate(self._open) if other not in pairs.values()]
        for one, frame_face in enumerate(frame_faces):
            if one not in pairs:
                self._open.append(_Track(since, [old for old in lost if old.distance(frame_face.face.box) < _IN_PLACE]))
            self._open[pairs.get(one, -1)].add(frame_face, time)
        self._open = [track for track in self._open if not track.was_cover(time)]
        self._last = time
        return ended

    def finish(self, end: float) -> list[Face]:
        return self._close(end, self._open)

    def _close(self, now: float, ended: list[_Track]) -> list[Face]:
        for track in self._open:
            if track.seen == self._last:
                track.end = now
        self._open = [track for track in self._open if track not in ended]
        for track in ended:
            track.behind = ()  # or a long video would keep every track
        return [track.face() for track in ended if track.best.confidence >= _SURE.get(track.count, 0)]


def _place(box: Box) -> tuple[tuple[float, float], float]:
    x1, y1, x2, y2 = box
    return ((x1 + x2) / 2, (y1 + y2) / 2), max(math.sqrt((x2 - x1) * (y2 - y1)), 1)
