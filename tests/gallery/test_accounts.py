"""One person under several names."""

import pytest
from scenes import COLLINS, HOPPER, retaken, saved
from serving import served

from lineament import Gallery, Recognizer


@pytest.fixture(scope="module")
def recognizer(models):
    return Recognizer(precision="float32")  # one face lies so near its threshold that a CPU's int8 rounding decides


@pytest.fixture(scope="module")
def lfw(recognizer, shared):
    def faces(pattern):
        return [face for _, (face,) in recognizer.faces_of_each(sorted(shared.glob(pattern)), face="central")]

    people = faces("photos/people/*/*.jpg")
    return [people[row : row + 4] for row in range(0, len(people), 4)], faces("photos/strangers/**/*.jpg")


def filled(recognizer, users, others):
    gallery = Gallery(":memory:", recognizer)
    accounts = [(f"{user} {number}", face) for user, faces in enumerate(users) for number, face in enumerate(faces)]
    list(gallery.enroll_each([*accounts, *((f"other{number} 0", face) for number, face in enumerate(others))]))
    return gallery


@pytest.mark.parametrize("others", [0, 1, 2])
def test_a_users_other_accounts_are_no_crowd(recognizer, lfw, others):
    users, strangers = lfw
    recognised = 0
    for faces in users[:20]:
        with filled(
            recognizer, [[*faces[:3], recognizer.faces(faces[0].crop[:, ::-1], aligned=True)[0]]], strangers[:others]
        ) as gallery:
            (found,), (stranger,) = gallery.identify(faces[3]), gallery.identify(strangers[-1])
        recognised += found.person is not None and sum(one.match for one in found.candidates) >= 3
        assert not any(one.match for one in found.candidates if one.person.startswith("other"))
        assert [one.match for one in stranger.candidates] == [False] * min(4 + others, 5)
    assert recognised >= 19


def test_duplicates_lists_the_users_and_nobody_else(recognizer, lfw):
    users, strangers = lfw
    with filled(recognizer, users[:10], [*strangers, *(faces[0] for faces in users[10:])]) as gallery:
        sets = [[name.split()[0] for name in one.people] for one in gallery.duplicates()]
    assert sum(len(one) == 4 and len(set(one)) == 1 for one in sets) >= 9
    assert all(len(set(one)) == 1 for one in sets)


def test_duplicates_in_the_command_and_the_api(cli, gallery):
    assert cli("duplicates", "people.db").out == "No two people in people.db have faces that match.\n"
    gallery.enroll("Admiral", [retaken(HOPPER), retaken(HOPPER, 3)], external_id="u7")
    expected = [{"people": ["Grace", "Admiral"], "person_ids": [1, 3], "external_ids": [None, "u7"]}]
    assert cli("duplicates", "people.db", "--json").lines == expected
    with served(gallery) as api:
        assert api.get("/api/duplicates").json() == expected
    (found,) = cli("identify", "people.db", saved(retaken(HOPPER, 2), "a.png"), "--json").lines
    assert {one["person"]: one["match"] for one in found["candidates"]} == {
        "Grace": True,
        "Admiral": True,
        "Eileen": False,
    }
    assert "Also passing" in found["meaning"]
    assert "Also passing" not in gallery.identify(COLLINS)[0].meaning
    assert cli("duplicates", "people.db", "--fpir", 2).refused("fpir")


def test_an_empty_gallery_has_no_duplicates(recognizer):
    with Gallery(":memory:", recognizer) as gallery:
        assert gallery.duplicates() == []
