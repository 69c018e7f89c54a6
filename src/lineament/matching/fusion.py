"""Verify two described faces with a model of CGFR: the one place where words affect a verdict."""

from dataclasses import replace

import numpy as np

from lineament.calibration.decisions import Judge
from lineament.calibration.profiles import Observed
from lineament.errors import LineamentError, misused
from lineament.matching import wording
from lineament.matching.copies import are_copies
from lineament.matching.verifying import verify_profiles
from lineament.media.names import MAX_DESCRIPTION_LENGTH, too_long
from lineament.models.cards import EncoderCard
from lineament.models.fuser import Fuser
from lineament.results import Face, Verification


def check_descriptions(card: EncoderCard, *given: str | None, explain: bool) -> list[str]:
    """Return both descriptions, or none for a model that takes none. Anything else is refused."""
    if not card.takes_descriptions:
        if any(text is not None for text in given):
            raise LineamentError(f"{card.name} compares faces alone; descriptions count only with the model cgfr")
        return []
    if explain:
        raise LineamentError(f"{card.name}: its score mixes faces and words, so it cannot be split into regions")
    texts = [text.encode(errors="replace").decode() for text in given if text and text.strip()]
    if len(texts) < len(given):
        raise misused(card.name, "needs a description of each face; give {} and {}", "describe_a", "describe_b")
    if len(longest := max(texts, key=len)) > MAX_DESCRIPTION_LENGTH:
        raise LineamentError(too_long(longest))
    return texts


def verify(fuser: Fuser, judge: Judge, faces: tuple[Face, Face], descriptions: list[str], fmr: float) -> Verification:
    heard = [fuser.hear(text) for text in descriptions]
    a, b = (fuser.fuse(fuser.see(face.crop), words).embedding for face, words in zip(faces, heard, strict=True))
    profiles = judge.profile(Observed.of(faces), np.array([a, b]))
    copies = are_copies(float(faces[0].embedding @ faces[1].embedding), faces[0].crop, faces[1].crop)
    result = verify_profiles(judge, profiles[:1], profiles[1:], fmr, copies)
    note = wording.CUT if any(words.cut for words in heard) else None
    return replace(result, meaning=result.meaning + wording.WORDS_COUNTED, descriptions_used=True, note=note)
