"""In a group, a faint face beside clear ones of its size is probably real. Several views then decide together."""

from dataclasses import replace

import numpy as np

from lineament.faces.detection import Detection, boxes_of, distinct
from lineament.faces.views import Views
from lineament.media.boxes import overlaps
from lineament.models.cards import Confidences

_WIDE_FACE = 40  # a face's size in a view with its shoulders and neighbours, where few things pass for one
_SIMILAR = 1.5  # a ratio of sizes
_SMALLEST = 11.5  # pixels; a smaller candidate is more often a speck than a face
_LARGEST_ENLARGED = 120  # pixels; the enlarged survey cannot take in a larger face
_SMALL = 40  # pixels; below this a close-up shows mostly blur, and places the box worse than a survey does
_SAME = 0.35  # the overlap of two views of one face


def weigh_crowd(
    faces: list[Detection],
    weak: list[Detection],
    mirrored: list[list[Detection]],
    turns: int,
    views: Views,
    levels: Confidences,
) -> list[Detection]:
    """Add the weak detections that their neighbours make believable, and drop the doubtful ones that fail.

    `weak` detections are what the surveys saw after `turns`. `mirrored` has each survey for tiny faces, finest first.
    """
    surveyed, second_opinions = _Survey(weak), [_Survey(seen) for seen in mirrored]

    def weighed(suspect: Detection) -> Detection:
        opinions = [surveyed.view_of(suspect)]
        if suspect.size < _LARGEST_ENLARGED:
            opinions += (survey.view_of(suspect) for survey in second_opinions)
        opinions.append(views.close_up(opinions[0] or suspect, 90 * turns, mirror=True, size=_WIDE_FACE))
        return _consensus(opinions, levels.candidate) or replace(suspect, confidence=0)

    clear, doubtful = list[Detection](), list[tuple[Detection, Detection]]()
    for face in faces:
        if face.confidence >= levels.confident and (face.size >= _SMALL or round(face.tilt / 90) % 4 != turns):
            clear.append(face)
            continue
        verdict = weighed(face)
        placed = replace(face, xyxy=verdict.xyxy) if face.size < _SMALL else face
        if face.confidence >= levels.confident or verdict.confidence >= levels.accepted:
            clear.append(placed)
        else:
            doubtful.append((placed, verdict))

    tiny = [
        face for seen in mirrored[:1] for face in seen if face.confidence >= levels.suspected and face.size < _SMALL
    ]
    candidates = distinct([*weak, *tiny], faces)
    verdicts = [weighed(face) for face in candidates if face.confidence >= levels.suspected]
    if not faces and all(verdict.confidence < levels.accepted for verdict in verdicts):
        return []
    likely = [*(verdict for _, verdict in doubtful), *verdicts]
    sizes = np.array([face.size for face in [*clear, *(face for face in likely if face.confidence >= levels.in_scene)]])

    def has_company(face: Detection) -> bool:
        return bool(((sizes < face.size * _SIMILAR) & (sizes > face.size / _SIMILAR)).any())

    def passes(verdict: Detection) -> bool:
        is_plausible = verdict.size >= _SMALLEST and has_company(verdict)
        return verdict.confidence >= (levels.in_company if is_plausible else levels.in_scene)

    # A face that a survey showed large has had its chance.
    faint = (face for face in candidates if face.confidence < levels.suspected and face.seen_at < _WIDE_FACE)
    verdicts += map(weighed, filter(has_company, faint))
    kept = [*clear, *(face for face, verdict in doubtful if verdict.confidence >= levels.in_company or not clear)]
    return [*kept, *distinct(list(filter(passes, verdicts)), kept)]


class _Survey:
    def __init__(self, seen: list[Detection]) -> None:
        self._seen = sorted(seen, key=lambda face: -face.confidence)
        self._boxes = boxes_of(self._seen)

    def view_of(self, face: Detection) -> Detection | None:
        same = np.flatnonzero(overlaps(face.xyxy, self._boxes)[0] > _SAME)
        return self._seen[same[0]] if len(same) else None


def _consensus(opinions: list[Detection | None], unseen: float) -> Detection | None:
    """The mean of the views. One that saw nothing counts as scoring `unseen`."""
    if not (seen := [face for face in opinions if face]):
        return None
    weights = [face.confidence**2 for face in seen]
    return Detection(
        np.average([face.xyxy for face in seen], axis=0, weights=weights),
        np.average([face.landmarks for face in seen], axis=0, weights=weights),
        sum(face.confidence if face else unseen for face in opinions) / len(opinions),
    )
