"""Someone else's face among one person's, and results that say why."""

from itertools import combinations, permutations

import pytest
from scenes import COLLINS, HOPPER, retaken

from lineament import LineamentError


@pytest.fixture(scope="module")
def faces(recognizer):
    """Three of Grace, two of Eileen, and one of Grace that is too small to tell."""
    photos = [*(retaken(HOPPER, take) for take in (1, 2, 3)), *(retaken(COLLINS, take) for take in (1, 2))]
    clear = [recognizer.faces(photo)[0] for photo in photos]
    return clear[:3], clear[3:], recognizer.faces(clear[0].crop[::14, ::14].copy(), aligned=True)[0]


def test_the_odd_ones_of_a_pool_are_found_with_a_face_to_show_beside_each(recognizer, faces):
    grace, eileen, poor = faces
    assert [recognizer.odd_ones(pool) for pool in ([], grace[:1], grace, [*grace, poor])] == [[]] * 4
    assert recognizer.odd_ones([grace[0], eileen[0]]) == [(1, 0)]
    assert [odd for odd, _ in recognizer.odd_ones([*grace[:2], *eileen])] == [2, 3]
    ((odd, beside),) = recognizer.odd_ones([eileen[0], poor, *grace])
    assert (odd, beside in (2, 3, 4)) == (0, True)


def test_a_pool_of_two_people_matches_only_if_most_of_it_does(recognizer, faces):
    grace, eileen, poor = faces
    for pool, other in (
        ([grace[0], eileen[0]], HOPPER),
        ([grace[0], eileen[0]], COLLINS),
        ([*grace, *eileen], COLLINS),
    ):
        for result in (recognizer.verify(pool, other), recognizer.verify(other, pool)):
            assert (result.match, result.verdict, result.score > result.threshold) == (False, "inconclusive", True)
            assert ("different people" in result.meaning, "someone else" in result.note) == (True, True)
    mostly = recognizer.verify([*grace, eileen[0]], HOPPER)
    assert (mostly.match, "photo 4 is unlike the others" in mostly.note) == (True, True)
    assert recognizer.verify([grace[0], poor], HOPPER).match


def test_a_pool_does_not_match_through_a_stranger_who_is_not_plainly_another(recognizer, shared):
    people = [sorted(one.iterdir())[:2] for one in sorted((shared / "photos/people").iterdir())]
    faces = [[recognizer.faces(photo, face="central")[0] for photo in theirs] for theirs in people]
    pairs = [(a, b) for a, b in permutations(faces, 2) if recognizer.compare(a[:1], b[:1]).verdict == "inconclusive"]
    results = [recognizer.verify([a[0], b[0]], b[1]) for a, b in pairs]
    passing = [one for one in results if one.score >= one.threshold]
    assert len(passing) >= 20
    assert sum(one.match for one in passing) <= len(passing) / 4


def test_new_faces_are_held_against_the_person_they_are_for(gallery, faces):
    grace, eileen, poor = faces
    (hers,) = gallery.faces("Grace")
    assert gallery.browse.unlike("Grace", [grace[0], eileen[0], poor]) == [(1, hers.face_id)]
    assert gallery.browse.unlike("Grace", []) == []
    with pytest.raises(LineamentError, match="nobody is named"):
        gallery.browse.unlike("Ada", grace)


def test_an_inconclusive_result_of_clear_faces_says_why(recognizer, shared):
    photos = [min(one.iterdir()) for one in sorted((shared / "photos/people").iterdir())]
    clear = [face for face in (recognizer.faces(photo)[0] for photo in photos) if not face.reasons]
    results = [recognizer.verify(*pair) for pair in combinations(clear, 2)]
    assert {"different", "inconclusive"} <= {one.verdict for one in results}
    assert all(("not low enough to rule" in one.meaning) == (one.verdict == "inconclusive") for one in results)


def test_identify_speaks_of_a_second_person_who_passes_even_if_one_is_listed(gallery, faces):
    gallery.enroll("Grace", faces[0][0], new=True)
    (found,) = gallery.identify(HOPPER, top=1)
    assert (len(found.candidates), found.person_id, "a relative: Grace (id:3)." in found.meaning) == (1, 1, True)
