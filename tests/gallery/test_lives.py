"""Births, deaths, relatives and family trees, and photos' dates, places and notes."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from made_albums import family, person, saved_tree
from scenes import face_in

from lineament import Gallery, LineamentError

GRACE, EILEEN = person("I1", "Grace /Hopper/", "9 DEC 1906", "1992"), person("I2", "Eileen /Collins/", "1956")


@pytest.fixture
def named(archive, tmp_path, monkeypatch):
    """The archive with one face of each person confirmed, and their others suggested."""
    monkeypatch.chdir(tmp_path)
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace Hopper")
    archive.correct.name_faces([face_in(archive, "b1.jpg").face_id], "Eileen Collins")
    archive.group()
    return archive


def life(gallery, name):
    one = gallery.person(name)
    return one.born, one.died, [(other.relation, other.person) for other in one.relatives or ()]


def photo(gallery, file):
    return next(one for one in gallery.photos() if Path(one.photo).name == file)


def test_a_life_is_typed_in_shown_and_undone(cli, named):
    options = "--born", "9 December 1906", "--other-name", "Grace Murray", "--child", "Eileen Collins"
    assert (
        "born 1906-12-09  also Grace Murray  child: Eileen Collins"
        in cli("life", "archive.db", "Grace Hopper", *options).out
    )
    assert life(named, "Eileen Collins") == (None, None, [("parent", "Grace Hopper")])
    assert [one.person for one in named.browse.people("murray").items] == ["Grace Hopper"]
    named.correct.undo()
    assert life(named, "Grace Hopper") == (None, None, [])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--died", "1900"), "the death, 1900, would be before the birth, 1906"),
        (("--born", "last spring"), "last spring"),
        (("--parent", "Eileen Collins", "--spouse", "Nobody"), "Nobody"),
        (("--sibling", "Grace Hopper"), "another person"),
    ],
)
def test_an_impossible_life_changes_nothing(cli, named, options, words):
    named.correct.life("Grace Hopper", born="1906")
    assert cli("life", "archive.db", "Grace Hopper", *options).refused("archive.db", words)
    assert life(named, "Grace Hopper") == ("1906", None, [])


def test_nobody_is_their_own_ancestor(named):
    named.correct.name_faces([face_in(named, "a2.jpg").face_id], "Ada")
    named.correct.life("Ada", relatives={"Grace Hopper": "parent", "Eileen Collins": "child"})
    with pytest.raises(LineamentError, match="own ancestor"):
        named.correct.life("Eileen Collins", relatives={"Grace Hopper": "child"})
    named.correct.name_faces([face_in(named, "b2.jpg").face_id], "Rose")
    named.correct.life("Rose", relatives={"Eileen Collins": "parent"})
    with pytest.raises(LineamentError, match="own ancestor"):
        named.correct.merge_people("Grace Hopper", "Rose")


@pytest.mark.parametrize("dates", [{"born": "1939"}, {"died": "1931"}])
@pytest.mark.parametrize("photo_first", [True, False])
def test_nobody_is_suggested_outside_their_life(named, dates, photo_first):
    steps = [
        lambda: named.correct.annotate("photos/navy/a2.jpg", date="1932"),
        lambda: named.correct.life("Grace Hopper", **dates),
    ]
    steps.pop(not photo_first)()
    assert face_in(named, "a2.jpg").suggested == "Grace Hopper"
    for step in (*steps, named.group):
        step()
        face = face_in(named, "a2.jpg")
        assert face.suggested is None
        assert "Grace Hopper" not in {one.person for one in face.shortlist}
        assert face.conflict.startswith("it looks like Grace Hopper, who")
    named.correct.undo()
    assert face_in(named, "a2.jpg").shortlist[0].person == "Grace Hopper"


def test_a_confirmed_name_that_the_dates_forbid_is_pointed_out_and_stays(cli, named):
    assert cli("annotate", "archive.db", "photos/navy/a1.jpg", "--date", "1932").code == 0
    why = "Grace Hopper was born in 1939, and the photo is dated 1932"
    assert why in cli("life", "archive.db", "Grace Hopper", "--born", "1939").err
    (face,) = cli("faces", "archive.db", "--conflicts", "--json").lines
    assert (face["person"], face["conflict"]) == ("Grace Hopper", why)


def test_a_catalogues_headings_give_lives_and_its_dates_forbid_a_name(cli, archive):
    Path("c.csv").write_text(
        'photo,people,date\nb1.jpg,"Collins, Eileen, 1956-",1999\nb2.jpg,"Collins, Eileen, 1956-",1932\n'
    )
    assert "line 3: b2.jpg: Eileen Collins was born in 1956" in cli("catalogue", "archive.db", "c.csv").err
    assert life(archive, "Eileen Collins") == ("1956", None, [])
    assert [face_in(archive, file).suggested for file in ("b1.jpg", "b2.jpg")] == ["Eileen Collins", None]


def test_a_tree_links_by_name_keeps_nobody_else_and_can_be_repeated_and_undone(cli, named):
    noted = GRACE + "1 NOTE Private matters\n"
    saved_tree("t.ged", noted, EILEEN, person("I3", "Living /Cousin/", "1990"), family("F1", ["I1"], ["I2", "I3"]))
    lines = cli("tree", "archive.db", "t.ged", "--json").lines
    assert [[line[key] for key in ("person", "born", "died", "person_id")] for line in lines] == [
        ["Grace Hopper", "1906-12-09", "1992", 1],
        ["Eileen Collins", "1956", None, 2],
        ["Living Cousin", "1990", None, None],
    ]
    assert life(named, "Grace Hopper") == ("1906-12-09", "1992", [("child", "Eileen Collins")])
    assert not any(word in file.read_bytes() for file in Path().glob("archive.db*") for word in (b"Cousin", b"Private"))
    steps = len(named.history())
    assert (named.tree("t.ged").step, len(named.history())) == (None, steps)
    named.correct.undo()
    assert life(named, "Grace Hopper") == (None, None, [])


def test_a_tree_asks_where_two_could_be_meant_and_remembers_the_answer(cli, named):
    saved_tree("t.ged", GRACE, person("I7", "Grace /Hopper/", "1935"), person("I2", "Eileen Marie /Collins/", "1956"))
    asked = cli("tree", "archive.db", "t.ged").err.splitlines()
    assert ["I1 (Grace Hopper" in asked[0], "I7 (Grace Hopper" in asked[0], "--link I2=id:2" in asked[1]] == [True] * 3
    assert life(named, "Grace Hopper")[0] is life(named, "Eileen Collins")[0] is None
    assert not cli("tree", "archive.db", "t.ged", "--link", "I7=Grace Hopper", "--link", "@I2@=id:2").err
    assert [one.person_id for one in named.tree("t.ged").people] == [None, 1, 2]
    assert cli("tree", "archive.db", "t.ged", "--link", "I99=id:2").refused("t.ged", "I99")


def test_a_later_tree_corrects_its_own_dates_and_not_a_users(named):
    named.tree(saved_tree("t.ged", GRACE, EILEEN))
    named.correct.life("Eileen Collins", born="1957")
    later = named.tree(saved_tree("t.ged", GRACE.replace("1906", "1907"), EILEEN))
    assert [life(named, name)[0] for name in ("Grace Hopper", "Eileen Collins")] == ["1907-12-09", "1957"]
    assert later.people[1].could_be == (2,)


def test_merging_joins_lives_and_undoing_parts_them(named):
    named.correct.name_faces([face_in(named, "a2.jpg").face_id], "G. Murray")
    named.correct.life("G. Murray", born="1906", relatives={"Eileen Collins": "child"})
    named.correct.merge_people("Grace Hopper", "G. Murray")
    assert life(named, "Grace Hopper") == ("1906", None, [("child", "Eileen Collins")])
    named.correct.undo()
    assert life(named, "Eileen Collins")[2] == [("parent", "G. Murray")]


def test_an_undated_photo_gets_the_years_in_which_its_people_lived(named):
    named.tree(saved_tree("t.ged", GRACE, EILEEN))
    named.correct.accept([face_in(named, "both.jpg", at).face_id for at in (0, 1)])
    assert (photo(named, "both.jpg").possible_dates, photo(named, "both.jpg").date) == ("1956/1992", None)
    named.correct.annotate("photos/both.jpg", date="1980s")
    assert (photo(named, "both.jpg").possible_dates, photo(named, "both.jpg").date) == (None, "1980/1989")


def test_a_catalogue_may_have_only_dates_or_places_and_what_was_typed_comes_first(named):
    named.correct.annotate("photos/both.jpg", place="Leeds")
    for table in ("photo,date\nboth.jpg,1950\n", "photo,place\nboth.jpg,York\na1.jpg,Hull\n"):
        Path("c.csv").write_text(table)
        assert named.catalogue("c.csv").unplaced == ()
    assert [(photo(named, file).date, photo(named, file).place) for file in ("both.jpg", "a1.jpg")] == [
        ("1950", "Leeds"),
        (None, "Hull"),
    ]


def test_names_under_an_unknown_heading_are_not_passed_over_in_silence(cli, named):
    Path("c.csv").write_text("photo,sitters,date\nboth.jpg,Ada,1950\n")
    assert "no names were read; --photo-column and --people-column" in cli("catalogue", "archive.db", "c.csv").err


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_dates_places_and_notes_go_to_sidecars_and_leave_a_photo_managers_text(named):
    def in_sidecar():
        named.write_xmp()
        (read,) = json.loads(subprocess.check_output(["exiftool", "-json", "photos/both.jpg.xmp"]))
        return [read.get(tag) for tag in ("DateCreated", "Location", "Description")]

    subprocess.check_output(["exiftool", "-Description=From Mum", "-XMP-iptcCore:Location=Kent", "photos/both.jpg.xmp"])
    named.correct.annotate("photos/both.jpg", date="17 May 1980", place="<Leeds & York>", notes="Torn")
    assert in_sidecar() == ["1980:05:17", "<Leeds & York>", "From Mum\n\nTorn"]
    named.correct.undo()
    assert in_sidecar() == [None, "Kent", "From Mum"]


def test_postgresql_keeps_lives_and_gives_the_same_shortlists(named, postgres, recognizer):
    named.tree(saved_tree("t.ged", GRACE, EILEEN, family("F1", ["I1"], ["I2"])))
    named.copy(postgres)
    with Gallery(postgres, recognizer) as copy:
        for gallery in (named, copy):
            assert face_in(gallery, "b2.jpg").shortlist
            gallery.correct.annotate("photos/space/b2.jpg", date="1932", notes="Torn")
            gallery.correct.life("Grace Hopper", other_names=["Grace Murray"])
        assert face_in(copy, "b2.jpg").conflict
        assert (copy.group(), copy.sightings()) == (named.group(), named.sightings())
        assert (copy.people(), copy.photos()) == (named.people(), named.photos())
        copy.forget("Grace Hopper")
        assert life(copy, "Eileen Collins") == ("1956", None, [])


def test_forgetting_takes_a_life_out_of_the_gallery_and_the_sidecars(named):
    named.tree(saved_tree("t.ged", GRACE + "1 NAME Grace /Murray/\n", EILEEN, family("F1", ["I1"], ["I2"])))
    named.correct.annotate("photos/space/b1.jpg", notes="Taken by Grace Murray in Leeds")
    named.write_xmp()
    assert [(one.kind, one.place) for one in named.forget("Grace Hopper").remains] == [("tree", "t.ged")]
    held = b"".join(file.read_bytes() for file in [*Path().glob("archive.db*"), *Path().rglob("*.xmp")])
    assert [word for word in (b"Murray", b"Hopper", b"1906-12") if word in held] == []
    assert photo(named, "b1.jpg").notes == "Taken by … in Leeds"
    assert life(named, "Eileen Collins") == ("1956", None, [])
    named.correct.undo(next(step.step for step in named.history() if step.action == "tree"))
    assert (life(named, "Eileen Collins"), len(named.people())) == ((None, None, []), 1)
