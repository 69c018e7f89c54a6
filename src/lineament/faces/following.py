"""Find the faces of a second of video: search its last frame as a photo, and follow each face back from there."""

from collections.abc import Iterable, Iterator
from statistics import mode

from lineament.faces.check import Checker
from lineament.faces.detect import FaceFinder
from lineament.faces.detection import Detection, distinct, pooled
from lineament.faces.views import Views
from lineament.media.photos import Photo
from lineament.media.video import Sample

_RUN = 4  # samples
_GLANCE_SIDE = 448  # the long side of the quick look at the other frames


def runs_of(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    """Split samples into runs that span no cut."""
    run: list[Sample] = []
    for sample in samples:
        if run and (sample.cut or len(run) == _RUN):
            yield run
            run = []
        run.append(sample)
    if run:
        yield run


def find_in_run(finder: FaceFinder, run: list[Sample]) -> list[list[Detection]]:
    found = [finder(run[-1].photo, in_video=True)]
    for sample in run[-2::-1]:
        found.append(_near(finder, sample.photo, found[-1]))
    return found[::-1]


def _near(finder: FaceFinder, photo: Photo, later: list[Detection]) -> list[Detection]:
    views, levels = Views(finder.detector, photo), finder.detector.card.confidences
    followed, turns = [], mode([round(face.tilt / 90) % 4 for face in later] or [0])  # film may be shot sideways
    for face in later:
        if (seen := views.close_up(face, 90 * turns, mirror=False)) and seen.confidence >= levels.suspected:
            mirrored = views.close_up(seen, 90 * turns, mirror=True)
            followed.append(pooled(seen, mirrored) if mirrored else seen)
    glanced = views.whole(min(1, _GLANCE_SIDE / max(photo.width, photo.height)), turns)
    suspects = distinct([face for face in glanced if face.confidence >= levels.suspected], followed)
    finds = (Checker(finder.detector, photo)(suspect, turns) for suspect in suspects)
    new = [
        find.detection
        for find in filter(None, finds)
        if find.detection.confidence >= (levels.accepted if find.turns == turns else levels.upright)
    ]
    return [face for face in (one.within(photo) for one in distinct(followed + new, [])) if face.size]
