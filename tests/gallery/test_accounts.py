"""One person under several names, and people by an application's own ids."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from scenes import COLLINS, HOPPER, retaken, saved
from serving import served

from lineament import EnrolmentEntry, Gallery, NoSuchRecordError, Recognizer, StaleError, acting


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


@pytest.mark.parametrize("place", ["memory", "postgres"])
def test_an_account_is_enrolled_guarded_changed_and_erased_by_its_id(recognizer, request, place):
    first, second, other = (recognizer.faces(one)[0] for one in (HOPPER, retaken(HOPPER), COLLINS))
    with Gallery(":memory:" if place == "memory" else request.getfixturevalue(place), recognizer) as gallery:
        outcomes = gallery.enroll_each(EnrolmentEntry("Grace", one, external_id="u1") for one in (first, other, second))
        assert [getattr(one, "code", None) for one in outcomes] == [None, "not_that_person", None]
        assert gallery.enroll("Grace", retaken(HOPPER, 2), external_id="u1")[0].added
        accounts, seen = gallery.accounts, gallery.revision
        assert [accounts.verify("u1", face).match for face in (second, other)] == [True, False]
        assert accounts.update("u1", name="Admiral", external_id="u2") == accounts.person("u2")
        with pytest.raises(NoSuchRecordError):
            accounts.forget("u1")
        with acting(seen=seen), pytest.raises(StaleError):
            accounts.forget("u2")
        assert (accounts.forget("u2").faces, gallery.people()) == (3, [])


def test_an_erasure_follows_an_id_that_passes_to_someone_else_meanwhile(gallery, monkeypatch):
    forget = Gallery.forget

    def overtaken(self, *arguments, **options):
        monkeypatch.setattr(Gallery, "forget", forget)
        with ThreadPoolExecutor(1) as other_client:
            other_client.submit(gallery.update, "Grace", external_id="")
            other_client.submit(gallery.update, "Eileen", external_id="u1")
        return forget(self, *arguments, **options)

    gallery.update("Grace", external_id="u1")
    monkeypatch.setattr(Gallery, "forget", overtaken)
    assert (gallery.accounts.forget("u1").person, [one.person for one in gallery.people()]) == ("Eileen", ["Grace"])


def test_duplicates_follow_each_change(gallery):
    def sets(**options):
        return [one.people for one in gallery.duplicates(**options)]

    gallery.enroll("Admiral", retaken(HOPPER))
    assert sets() == sets() == [("Grace", "Admiral")]
    assert sets(fpir=1e-6) == [("Grace", "Admiral")]
    gallery.rename("Admiral", "Amazing")
    assert sets(fpir=1e-6) == [("Grace", "Amazing")]
    gallery.correct.merge_people("Grace", "Amazing")
    assert sets(fpir=1e-6) == []


def test_no_description_is_dropped_by_more_photos_or_a_merge(gallery):
    def enrolled(name, description):
        gallery.enroll(name, HOPPER if name == "Grace" else COLLINS, description=description)
        return gallery.person(name).description

    assert [enrolled("Grace", text) for text in ("a woman", None, " ", "a woman")] == ["a woman"] * 4
    assert [enrolled("Grace", text) for text in ("man", "man", "x" * 10_000)] == ["a woman; man"] * 3
    assert enrolled("Grace", "a woman; man; a cap") == "a woman; man; a cap"
    enrolled("Eileen", "a pilot")
    gallery.correct.merge_people("Grace", "Eileen")
    assert gallery.person("Grace").description == "a woman; man; a cap; a pilot"
    gallery.correct.undo()
    assert [one.description for one in gallery.people()] == ["a pilot", "a woman; man; a cap"]


def test_the_overview_counts_named_faces_and_lists_namesakes(gallery):
    assert (gallery.browse.overview().named, gallery.browse.overview().namesakes) == (2, ())
    (twin,) = gallery.enroll("Grace", retaken(HOPPER), new=True)
    gallery.correct.take_out([twin.face_id])
    overview = gallery.browse.overview()
    assert (overview.faces, overview.named, overview.alone, overview.namesakes) == (3, 2, 1, ("Grace",))
