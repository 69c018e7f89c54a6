"""Give names to the faces of one photo."""

from collections import Counter
from collections.abc import Iterable

from lineament.gallery.index import Index
from lineament.matching import wording
from lineament.matching.decisions import Decision, Judge
from lineament.results import Candidate, Face, Identification


def name_faces(
    photo: str, ranked: Iterable[tuple[Face, tuple[Candidate, ...]]], index: Index, judge: Judge, fpir: float
) -> list[Identification]:
    """Only the first candidate can be named, and every enrolled face counts as one more chance of a false match."""
    searched: list[tuple[Face, tuple[Candidate, ...], Decision | None, Candidate | None]] = []
    for face, candidates in ranked:
        decision = None
        if candidates:
            rows = index.rows_of(candidates[0].person_id)
            decision = judge.decide(
                face, index.embeddings[rows], index.measures_of(index.face_ids[rows]), fpir, len(index.face_ids)
            )
        named = candidates[0] if decision and decision.verdict == "same" else None
        searched.append((face, candidates, decision, named))

    times_named = Counter(named.person_id for *_, named in searched if named)
    results = []
    for face, candidates, decision, named in searched:
        duplicate = named is not None and times_named[named.person_id] > 1
        extrapolated = decision is not None and decision.extrapolated
        meaning = wording.identified(named is not None, face.reasons, fpir, duplicate)
        if judge.calibration.measured:
            meaning += wording.EXTRAPOLATED * extrapolated
        else:
            meaning = wording.uncalibrated("Named" if named else "Not named")
        results.append(
            Identification(
                photo=photo,
                box=face.box,
                person=named.person if named else None,
                person_id=named.person_id if named else None,
                candidates=candidates,
                threshold=decision.threshold if decision else 1.0,
                fpir=fpir,
                extrapolated=extrapolated,
                calibrated=judge.calibration.measured,
                quality=face.quality,
                reasons=face.reasons,
                duplicate=duplicate,
                meaning=meaning,
            )
        )
    return results
