"""Look at one suspect close up: is it a face, which way up is it, and where exactly are its landmarks?"""

import math
from dataclasses import dataclass, replace

from lineament.faces.detection import Detection, Detector, pooled
from lineament.faces.views import CLOSE_UP_FACE, Views
from lineament.media.photos import Photo

_SMALL_VIEW_SHARE = 0.25  # of a merit
_LEVEL = 6  # degrees of tilt that are not worth following
_LEAST_DIAGONAL = 32  # pixels
_OVERSHOOT = 1.8  # the detector reports little more than half of a tilt


@dataclass(frozen=True, eq=False)
class Find:
    detection: Detection  # in the photo's coordinates
    turns: int  # anticlockwise quarter turns of the photo that stand this face upright
    merit: float  # its confidence, tempered by how it scored when it was shown small

    def doubt(self, usual_turns: int, turn_cost: float) -> float:
        """How doubtful a find is. That is higher if it does not lie the usual way up."""
        return (1 - self.merit) * (1 + turn_cost * (self.turns != usual_turns))


def fills_frame(face: Detection, photo: Photo) -> bool:
    return face.size >= 0.3 * math.sqrt(photo.width * photo.height)


class Checker:
    def __init__(self, detector: Detector, photo: Photo) -> None:
        self._views, self._levels, self._photo = Views(detector, photo), detector.card.confidences, photo

    def __call__(self, suspect: Detection, turns: int) -> Find | None:
        """What a suspect that was seen after `turns` proves to be."""
        face = self._levelled(self._confirmed(suspect, turns), turns)
        if face and face.confidence >= self._levels.upright:
            find: Find | None = Find(face, turns, face.confidence)
        else:
            find = self._way_up(suspect, turns, face)
        return find and self._diagonal(find)

    def turned(self, candidate: Detection) -> Find | None:
        """Try a candidate the other ways up, since it is too faint to be an upright face."""
        find = self._way_up(candidate, 0, None)
        return find and self._diagonal(find)

    def _diagonal(self, find: Find) -> Find:
        """Try a face between the quarter turns. Seen from 45 degrees off, every way up scores about the same."""
        face, levels = find.detection, self._levels
        if not levels.suspected <= face.confidence < levels.certain or face.size < _LEAST_DIAGONAL:
            return find
        score, turns = max((score, way + 0.5) for way, score in enumerate(self._views.each_way_up(face, 45)))
        if score < max(levels.accepted, face.confidence - levels.turn_doubt / 2):
            return find
        rival = self._rival(self._rival(face, turns) or face, turns)  # twice, as the first box is poor
        if rival is None or rival.confidence < max(face.confidence, levels.confident + levels.tilt_allowance):
            return find
        return Find(rival, round(rival.tilt / 90) % 4, rival.confidence)

    def _way_up(self, suspect: Detection, turns: int, face: Detection | None) -> Find | None:
        find = self._best_way_up(suspect, turns, face)
        if find and find.turns != turns and find.detection.confidence < self._levels.upright:
            # A face that was seen sideways had a poor box, and may now be upside down. Ask again with the better box.
            return self._best_way_up(find.detection, find.turns, find.detection)
        return find

    def _best_way_up(self, suspect: Detection, turns: int, face: Detection | None) -> Find | None:
        levels = self._levels
        believed = face if face and face.confidence >= levels.accepted else None
        scores = self._views.each_way_up(believed or suspect)
        least = max(levels.suspected, max(scores) - levels.turn_doubt)
        others = {other for other in range(4) if other != turns and scores[other] >= least}
        if believed and max(scores) < levels.accepted:  # the small view settles nothing
            others = {other for other in range(4) if other != turns and scores[other]} | {(turns + 2) % 4}
        ways = {turns: face} | {other: self._rival(believed or suspect, other) for other in sorted(others)}
        finds = (
            Find(
                seen, way, seen.confidence + _SMALL_VIEW_SHARE * (max(scores[way], levels.candidate) - seen.confidence)
            )
            for way, seen in ways.items()
            if seen
        )
        return min(finds, key=lambda find: find.doubt(0, levels.turn_cost), default=None)

    def _confirmed(self, suspect: Detection, turns: int) -> Detection | None:
        """Pool two views, one mirrored. That steadies the landmarks, and few false finds survive both."""
        if suspect.confidence >= self._levels.certain and suspect.seen_at >= CLOSE_UP_FACE * 0.8:
            return suspect
        if mirrored := self._views.close_up(suspect, 90 * turns, mirror=True):
            if suspect.seen_at < CLOSE_UP_FACE / 2:  # too small for its landmarks to count
                suspect = self._views.close_up(mirrored, 90 * turns, mirror=False) or suspect
            return pooled(suspect, mirrored)
        if suspect.confidence >= self._levels.suspected and fills_frame(suspect, self._photo):
            return replace(suspect, confidence=suspect.confidence * self._levels.accepted)
        return None

    def _rival(self, suspect: Detection, turns: float) -> Detection | None:
        view = self._views.close_up(suspect, 90 * turns, mirror=False)
        if view is None or view.confidence < self._levels.accepted:
            return None
        twin = self._views.close_up(view, 90 * turns, mirror=True)
        return twin and self._levelled(pooled(view, twin), turns)

    def _levelled(self, face: Detection | None, turns: float) -> Detection | None:
        """Follow a face's tilt until none is left, since the detector pulls its landmarks towards level."""
        if face is None or face.confidence < self._levels.suspected:
            return face
        angle, view = 90.0 * turns, face
        for _ in range(4):
            tilt = (view.tilt - angle + 180) % 360 - 180
            further = angle + _OVERSHOOT * tilt
            if abs(tilt) < _LEVEL or not (closer := self._views.close_up(view, further, mirror=False)):
                break
            angle, view = further, closer
        if view is face or not (twin := self._views.close_up(view, angle, mirror=True)):
            return face
        level = pooled(view, twin)
        return level if level.confidence + self._levels.tilt_allowance > face.confidence else face
