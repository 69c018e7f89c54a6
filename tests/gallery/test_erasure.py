"""`forget` erases exactly one person, says what it cannot reach, and no old file brings them or an old name back."""

import io
import os
import shutil
import subprocess
import threading
from pathlib import Path
from pkgutil import resolve_name

import pytest
from made_media import acted, write_film
from PIL import Image
from scenes import COLLINS, HOPPER, STRANGER, album, couple, face_in, head, in_new_process, page, retaken, saved

from lineament import Gallery, GalleryWarning, Job, NoSuchRecordError, PhotoError, acting
from lineament.media.output_files import drafted
from lineament.media.regions import read_sidecar

LISTING = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"><i:PersonInImage><rdf:Bag>{}</rdf:Bag>'
    "</i:PersonInImage></rdf:Description></rdf:RDF></x:xmpmeta>"
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing(*names):
    return LISTING.format("".join(f"<rdf:li>{name}</rdf:li>" for name in names)).encode()


def name(gallery, file, person, number=0):
    return gallery.correct.name_faces([face_in(gallery, file, number).face_id], person)


def catalogue(gallery, **rows):
    Path("table.csv").write_text("photo,people\n" + "".join(f"{file},{names}\n" for file, names in rows.items()))
    return gallery.catalogue("table.csv")


def holders(word):
    files = [*Path().glob("*.db*"), *Path().rglob("*.xmp")]
    return sorted(path.name for path in files if word.encode() in path.read_bytes())


def shown(gallery):
    return sorted(Path(face.photo).name for face in gallery.sightings())


def notes_of(results):
    return " ".join(note for result in results for note in result.notes)


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


@pytest.fixture
def corrected(archive):
    """A face was exported as Anna, and then as Berta. Gives the first sidecar."""
    name(archive, "a1.jpg", "Anna"), archive.write_xmp()
    old = Path("photos/navy/a1.jpg.xmp").read_bytes()
    name(archive, "a1.jpg", "Berta"), archive.write_xmp()
    return old


@pytest.mark.parametrize("way", ["a1.jpg.xmp", "a1.xmp", "within", "exiftool", "beside a copy"])
def test_an_old_export_is_no_news_wherever_it_has_been(archive, corrected, way):
    photo = "photos/navy/a1.jpg"
    if way == "within":
        saved(Image.open(photo).copy(), photo, quality=95, xmp=corrected), os.remove(f"{photo}.xmp")
    elif way == "exiftool":  # which drops the fields that it does not know
        if not shutil.which("exiftool"):
            pytest.skip("needs ExifTool")
        Path("old.xmp").write_bytes(corrected)
        subprocess.run(["exiftool", "-overwrite_original", "-tagsFromFile", "old.xmp", "-xmp:all", photo], check=True)
    elif way == "beside a copy":
        Path(shutil.copy(photo, "photos/copy.jpg") + ".xmp").write_bytes(corrected)
    else:
        Path("photos/navy", way).write_bytes(corrected)
    assert "stays Berta; its XMP region says Anna" in notes_of(archive.scan("photos"))
    assert {face.person for face in archive.faces()} == {"Berta"}
    archive.write_xmp()
    assert [file for file in holders("Anna") if file.startswith(("a1", "copy"))] == []


def test_an_old_export_does_not_name_a_face_that_was_taken_out(archive, corrected):
    archive.correct.take_out([face_in(archive, "a1.jpg").face_id]), archive.write_xmp()
    Path("photos/navy/a1.jpg.xmp").write_bytes(corrected)
    archive.scan("photos")
    assert archive.faces() == []


@pytest.mark.parametrize("new", ["Clara", "Anna"])
def test_a_change_in_a_photo_manager_is_taken_even_back_to_an_old_name(archive, corrected, new):
    edit("photos/navy/a1.jpg.xmp", "Berta", new)
    archive.scan("photos")
    assert face_in(archive, "a1.jpg").person == new


def test_a_change_to_an_old_export_is_a_conflict(archive, corrected):
    Path("photos/navy/a1.jpg.xmp").write_bytes(corrected.replace(b"Anna", b"Clara"))
    assert "stays Berta, though its XMP region says Clara" in notes_of(archive.scan("photos"))
    assert face_in(archive, "a1.jpg").person == "Berta"


def test_a_restored_gallery_catches_up_with_later_exports(archive, recognizer):
    name(archive, "a1.jpg", "Anna"), archive.write_xmp(), archive.copy("backup.db")
    name(archive, "a1.jpg", "Berta"), archive.write_xmp()
    with Gallery("backup.db", recognizer) as restored:
        restored.scan("photos")
        assert face_in(restored, "a1.jpg").person == "Berta"


def test_someone_who_is_only_suggested_is_erased_and_their_photos_are_named(cli, archive):
    catalogue(archive, a1="Grace", a2="Grace", both="Grace; Eileen", b1="Eileen")
    ran = cli("forget", "archive.db", "Grace")
    assert ("Erased Grace and 3 faces" in ran.out, "table.csv: this catalogue lists them" in ran.err) == (True, True)
    assert [Path(line).name for line in ran.out.splitlines()[2:]] == ["both.jpg", "a1.jpg", "a2.jpg"]
    archive.scan("photos")
    again = catalogue(archive, both="Grace; Eileen", b2="Grace")
    assert ["forgotten" in row.cause for row in again.unplaced] == [True, True]
    assert (shown(archive), holders("Grace")) == (["b1.jpg", "b2.jpg", "both.jpg"], [])


def test_suggested_faces_can_be_spared(cli, archive):
    name(archive, "a1.jpg", "Grace"), name(archive, "b1.jpg", "Eileen"), archive.group()
    assert cli("forget", "archive.db", "Grace", "--spare", face_in(archive, "b2.jpg").face_id).refused("not suggested")
    spared = cli("forget", "archive.db", "Grace", "--spare", face_in(archive, "a2.jpg").face_id, "--json").json
    assert (spared["faces_erased"], [Path(one).name for one in spared["suggested_in"]]) == (2, ["both.jpg"])
    assert cli("forget", "archive.db", "Eileen", "--keep-suggested", "--json").json["faces_erased"] == 1
    assert (shown(archive), archive.sightings(suggested=True)) == (["a2.jpg", "b2.jpg", "both.jpg"], [])


def test_a_face_that_was_erased_by_mistake_is_drawn_and_named_by_hand(archive):
    name(archive, "a1.jpg", "Grace"), archive.group(), archive.write_xmp()
    lost = [face_in(archive, file) for file in ("a1.jpg", "both.jpg")]
    archive.forget("Grace")
    for face in lost:
        archive.correct.add_face(face.photo, face.box, "Grace")
    for _ in range(2):
        archive.write_xmp(), archive.scan("photos")
        assert (len(archive.faces("Grace")), holders("Grace")) == (2, ["a1.jpg.xmp", "archive.db", "both.jpg.xmp"])


def test_a_sidecar_on_an_unplugged_drive_is_named_now_and_cleaned_when_it_is_seen(archive):
    for file in ("a1.jpg", "a2.jpg", "both.jpg"):
        name(archive, file, "Grace")
    name(archive, "both.jpg", "Eileen", 1), archive.write_xmp()
    shutil.copy("photos/navy/a1.jpg.xmp", "photos/left behind.xmp")
    os.rename("photos", "away")
    erased = archive.forget("Grace")
    assert sorted((one.kind, Path(one.place).stem) for one in erased.remains) == [
        ("unreachable", file) for file in ("a1.jpg", "a2.jpg", "both.jpg")
    ]
    assert "archive.db" not in holders("Grace")
    os.rename("away", "elsewhere")
    assert notes_of(archive.scan("elsewhere", job=(job := Job()))).count("took out someone") + len(job.notes) == 4
    for file in ("both.jpg", "navy/a1.jpg"):  # their prints have now been taken
        saved(Image.open(f"elsewhere/{file}").copy(), f"elsewhere/{file}", quality=70)
    archive.scan("elsewhere")
    assert (holders("Grace"), shown(archive)) == ([], ["b1.jpg", "b2.jpg", "both.jpg"])
    assert [region.name for region in read_sidecar("elsewhere/both.jpg.xmp").regions] == ["Eileen"]


def test_a_name_in_a_photos_own_metadata_does_not_return(archive):
    name(archive, "a1.jpg", "Grace")
    for file, picture in (("both.jpg", couple()), ("wall.jpg", page((90, 90)))):
        saved(picture, f"photos/{file}", xmp=listing("Grace", "Eileen"))
    archive.scan("photos")
    assert sorted(Path(path).name for path in archive.forget("Grace").still_in) == ["both.jpg", "wall.jpg"]
    saved(page((99, 99)), "photos/wall.jpg", xmp=listing("grace", "Eileen")), Path("photos/both.jpg").touch()
    saved(head(STRANGER), "photos/new.jpg", xmp=listing("Grace"))
    assert "someone who was forgotten" in notes_of(archive.scan("photos"))
    assert holders("Grace") + holders("grace") == []
    assert {"both.jpg", "wall.jpg"} <= {Path(one.photo).name for one in archive.photos("Eileen", unconfirmed=True)}


def book(pages, **options):
    pages[0].save("book.pdf", save_all=True, append_images=pages[1:], **options)
    return "book.pdf"


def film(since=0, quality=23, file="film.mp4"):
    frames = acted([(head(HOPPER, 240), 0, 3, 20), (head(COLLINS, 240), 1, 4, 350), (head(HOPPER, 240), 3.5, 5, 20)], 5)
    return write_film(file, ((time - since, frame) for time, frame in frames if time >= since), quality=quality)


def still(picture):
    return saved(picture, "photo.jpg", quality=85)


SAVED_AGAIN = {
    "document": (lambda: book([head(HOPPER), couple()]), lambda: book([head(HOPPER), couple()], quality=50)),
    "pages moved": (lambda: book([head(HOPPER), couple()]), lambda: book([page((300, 500)), couple(), head(HOPPER)])),
    "video": (film, lambda: film(quality=30)),
    "video cut": (film, lambda: film(since=0.44, quality=28)),
    "photo cropped": (lambda: still(couple()), lambda: still(couple().crop((40, 15, 500, 240)).resize((400, 196)))),
}


@pytest.mark.parametrize("kind", SAVED_AGAIN)
def test_a_face_does_not_return_when_its_file_is_saved_again(recognizer, kind):
    with Gallery(":memory:", recognizer) as gallery:
        gallery.enroll("Grace", HOPPER), gallery.scan(SAVED_AGAIN[kind][0]()), gallery.group()
        assert gallery.forget("Grace").faces >= 2
        for make in SAVED_AGAIN[kind][::-1]:
            gallery.scan(make())
            assert (len(gallery.sightings()), gallery.find(COLLINS)[0].match) == (1, True)


@pytest.mark.parametrize("by", ["person", "face", "command"])
def test_an_enrolment_that_was_undone_is_erased_by_its_ids(cli, gallery, by):
    (added,) = gallery.enroll("Samuel", STRANGER, external_id="user-3", description="a tripod", data={"plan": "gold"})
    gallery.correct.undo()
    if by == "command":
        assert cli("forget", "people.db", f"id:{added.person_id}", "--face-id", added.face_id).code == 0
    else:
        gallery.forget(added.person_id) if by == "person" else gallery.remove_face(added.face_id)
    assert [word for word in ("Samuel", "user-3", "tripod", "gold", "camera") if holders(word)] == []
    with pytest.raises(NoSuchRecordError):
        gallery.forget(added.person_id)


def test_erasing_the_face_of_an_undone_enrolment_leaves_others_who_are_listed_by_that_name(archive):
    catalogue(archive, wall="Mary Hill")
    (added,) = archive.enroll("Mary Hill", STRANGER)
    archive.correct.undo(), archive.remove_face(added.face_id)
    assert [Path(one.photo).name for one in archive.photos("Mary Hill", unconfirmed=True)] == ["wall.png"]


@pytest.mark.parametrize("first", ["catalogue", "mistake"])
def test_a_name_that_was_given_by_mistake_is_someone_elses(archive, first):
    saved(page((560, 260), (head(STRANGER), (0, 0)), (head(COLLINS), (300, 0))), "photos/other.jpg")
    Path("photos/other.jpg.xmp").write_bytes(listing("Mary Hill"))
    steps = [lambda: (archive.scan("photos"), catalogue(archive, other="Mary Hill; Someone Else"))]
    steps += [lambda: (name(archive, "a1.jpg", "Mary Hill"), archive.write_xmp())]
    for step in steps[:: 1 if first == "catalogue" else -1]:
        step()
    archive.rename("Mary Hill", "Grace")
    erased = archive.forget("Grace")
    assert ("former_name", "Mary Hill") in [(one.kind, one.place) for one in erased.remains]
    assert holders("Mary Hill") == ["archive.db", "other.jpg.xmp"]
    assert archive.photos("Mary Hill", unconfirmed=True)[0].listed == ("Mary Hill", "Someone Else")


def test_a_namesake_and_others_entries_stay(archive):
    first = name(archive, "a1.jpg", "Mary").person_id
    archive.correct.answer("Mary", [face_in(archive, "b1.jpg").face_id], new=True)
    catalogue(archive, a1="Mary; Back Turned", b1="Mary"), archive.write_xmp()
    assert [one.kind for one in archive.forget(first, keep_suggested=True).remains] == ["catalogue"]
    archive.scan("photos")
    assert holders("Mary") == ["archive.db", "b1.jpg.xmp"]
    assert [Path(face.photo).name for face in archive.faces("Mary")] == ["b1.jpg"]
    assert [Path(one.photo).name for one in archive.photos("Back Turned", unconfirmed=True)] == ["a1.jpg"]


@pytest.mark.parametrize("written", ["Mary Hill", "MARY HILL"])
def test_a_namesake_in_a_forgotten_persons_photo_is_listed_in_any_spelling(archive, written):
    saved(couple(), "photos/both.jpg"), archive.scan("photos")
    first = name(archive, "both.jpg", "Mary Hill").person_id
    archive.correct.answer("Mary Hill", [face_in(archive, "both.jpg", 1).face_id], new=True)
    archive.forget(first, keep_suggested=True)
    assert [row.cause for row in catalogue(archive, both=written).unplaced] == []


def test_what_stays_in_a_path_or_as_an_author_is_said(recognizer):
    with Gallery("g.db", recognizer) as gallery, acting("grace.hopper"):
        gallery.scan(album(Path("Grace_Hopper")))
        name(gallery, "a1.jpg", "Grace Hopper"), name(gallery, "b1.jpg", "Eileen")
        remains = gallery.forget("Grace Hopper").remains
        assert [(one.kind, Path(one.place).name) for one in remains] == [
            ("who", "grace.hopper"),
            ("path", "Grace_Hopper"),
        ]
        assert [one.kind for one in gallery.forget("Grace Hopper").remains] == ["path"]
        assert (holders("grace.hopper"), len(gallery.faces("Eileen"))) == ([], 1)


def test_a_running_job_keeps_its_other_notes_and_writes_no_forgotten_name(archive):
    name(archive, "a1.jpg", "Grace"), name(archive, "b1.jpg", "Grace Kelly")
    noted, erased = threading.Event(), threading.Event()

    def work(job):
        job.note("no face is Grace's"), job.note(os.path.abspath("photos/navy/a1.jpg: poor")), noted.set()
        erased.wait()
        job.note("old/grace_1950.txt: not a photo"), job.note("Grace Kelly stays"), job.note("disgraced.tif: damaged")
        return {"last": "GRACE"}

    started, _ = archive.jobs.start("scan", work, {"path": "navy"}), noted.wait()
    archive.forget("Grace")
    erased.set(), archive.jobs.stop()
    done = archive.jobs.get(started.job_id)
    assert (done.request, done.result) == ({"path": "navy"}, {"last": "…"})
    assert done.notes[:1] + done.notes[-3:] == (
        "no face is …'s",
        "old/…_1950.txt: not a photo",
        "Grace Kelly stays",
        "disgraced.tif: damaged",
    )


@pytest.mark.parametrize("work", ["catalogue", "scan", "export"])
def test_forgetting_in_the_middle_of_other_work_leaves_nothing(archive, work, monkeypatch):
    name(archive, "a1.jpg", "Grace"), name(archive, "both.jpg", "Grace"), archive.write_xmp()
    archive.rename("Grace", "Amazing")
    Path("photos/navy/a2.jpg.xmp").write_bytes(listing("Amazing"))
    module, function = {
        "catalogue": ("gallery.suggesting._Placing", "solve"),
        "scan": ("ingest.scan", "analyse"),
        "export": ("gallery.sidecars", "save_sidecar"),
    }[work]
    original, pending = getattr(resolve_name(f"lineament.{module}"), function), ["Amazing"]

    def interrupted(*arguments):
        result = original(*arguments) if work == "scan" else None
        with lock:
            while pending:
                archive.forget(pending.pop())
        return result or original(*arguments)

    lock = threading.Lock()
    monkeypatch.setattr(f"lineament.{module}.{function}", interrupted)
    table = io.BytesIO(b"photo,people\na2.jpg,Amazing\nb1.jpg,Eileen\n")
    {
        "catalogue": lambda: archive.catalogue(table),
        "scan": lambda: archive.scan("photos"),
        "export": archive.write_xmp,
    }[work]()
    assert (pending, holders("Amazing"), holders("Grace")) == ([], ["a2.jpg.xmp"], [])  # which was never linked to her


@pytest.mark.parametrize("where", ["os.replace", "lineament.storage.backends.sqlite.clear_remains"])
def test_the_next_opening_finishes_a_forget_that_was_killed(archive, where, recognizer):
    name(archive, "a1.jpg", "Grace"), name(archive, "both.jpg", "Grace"), archive.write_xmp()
    Path("photos/notes.xmp").write_text("<broken>Grace")
    prelude = f"import os, lineament.storage.backends.sqlite; {where} = lambda *_: os._exit(9)"
    assert in_new_process("forget", "archive.db", "Grace", prelude=prelude).returncode == 9
    if where == "os.replace":
        assert len(holders("Grace")) == 4
        with pytest.warns(GalleryWarning, match="notes.xmp: still holds"):
            Gallery("archive.db", recognizer).close()
    with Gallery("archive.db", recognizer) as opened:
        assert (opened.finish_erasing(), opened.people()) == (where != "os.replace", [])
    assert (holders("Grace"), list(Path().rglob(".lineament*"))) == (["notes.xmp"], [])


@pytest.mark.parametrize(
    "making", [("copy", "archive.db", "far/new.db"), ("reembed", "archive.db", "--model", "sface", "-o", "far/new.db")]
)
def test_the_draft_of_a_killed_copy_is_swept_away(archive, making):
    name(archive, "a1.jpg", "Grace"), os.mkdir("far")
    in_new_process(*making, prelude="import os; os.replace = lambda *_: os._exit(9)")
    assert b"Grace" in next(Path("far").glob("*.draft")).read_bytes()
    archive.forget("Grace")
    assert os.listdir("far") == []


def test_a_copy_that_is_being_made_is_not_swept_away(archive):
    name(archive, "a1.jpg", "Grace")
    with drafted(Path("new.db")) as draft:
        draft.write_text("half")
        archive.forget("Grace")
    assert Path("new.db").read_text() == "half"


def test_a_stranger_does_not_join_an_external_id_unless_asked(gallery):
    (first,) = gallery.enroll("Admiral", retaken(HOPPER), external_id="user-1")
    assert gallery.enroll("Admiral", retaken(HOPPER, 3), external_id="user-1")[0].person_id == first.person_id
    with pytest.raises(PhotoError, match=f"does not match.*user-1.*by their id, {first.person_id}") as refusal:
        gallery.enroll("Admiral", [retaken(HOPPER, 4), STRANGER], external_id="user-1", data={"a": 1})
    assert (refusal.value.code, gallery.person("Admiral").faces, gallery.person("Admiral").data) == (
        "not_that_person",
        2,
        None,
    )
    assert gallery.enroll(first.person_id, STRANGER, external_id="user-1")[0].added


def test_a_merge_keeps_both_ids_and_all_details_until_it_is_undone(gallery):
    for take in (1, 2, 3):
        details = {"description": f"cap {take}", "data": {"plan": take, f"own{take}": 0}}
        gallery.enroll(f"Account {take}", retaken(HOPPER, take), external_id=f"user-{take}", **details)
    before = gallery.people()
    gallery.correct.merge_people("Account 2", "Account 3"), gallery.correct.merge_people("Account 1", "Account 2")
    one = gallery.person(external_id="user-3")
    assert one == gallery.person(external_id="user-2") == gallery.person("Account 1") == gallery.people()[0]
    assert (one.description, one.data) == ("cap 1; cap 2; cap 3", {"plan": 1, "own1": 0, "own2": 0, "own3": 0})
    assert [(old.external_id, old.data["plan"]) for old in one.merged] == [("user-2", 2), ("user-3", 3)]
    assert gallery.enroll("Any", retaken(HOPPER, 4), external_id="user-3")[0].person_id == one.person_id
    assert gallery.person("Account 1").external_id == "user-1"
    gallery.rename("Account 1", "Admiral")
    for _ in range(4):
        gallery.correct.undo()
    assert gallery.people() == before
    gallery.forget("Account 3")
    assert [word for word in ("Account 3", "user-3", "cap 3", "own3") if holders(word)] == []
    assert gallery.people() == [person for person in before if person.person != "Account 3"]
