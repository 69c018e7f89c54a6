import io
import os
import tempfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from scenes import COLLINS, HOPPER, STRANGER, album, face_in, retaken, saved
from serving import client_of, files, serve_command, served

from lineament import Gallery, StaleError, acting
from lineament.server.page_wording import for_the_page


def ended(api, job):
    while job["state"] == "running":
        time.sleep(0.05)
        job = api.get(f"/api/jobs/{job['job_id']}").json()
    return job


def run(api, **request):
    return ended(api, api.post("/api/jobs", json=request).raise_for_status().json())


def test_jobs_open_the_allowed_folder_and_nothing_else(tmp_path, recognizer):
    root, secret = album(tmp_path / "photos"), saved(retaken(HOPPER, 5), tmp_path / "photos 2/secret.jpg")
    (root / "link").symlink_to(secret.parent), (root / "linked.jpg").symlink_to(secret)
    (root / "navy/a2.jpg.xmp").symlink_to(tmp_path / "victim.xmp")
    (root / "names.csv").write_text("photo,people\nnavy/a1.jpg,Grace\nnowhere.jpg,Ada\n")
    with Gallery(tmp_path / "g.db", recognizer) as gallery:
        with served(gallery) as api:
            assert api.post("/api/jobs", json={"kind": "scan"}).status_code == 403
        with served(gallery, folders=[root]) as api:
            for path in ("../photos 2", "link", str(secret), "navy/../../photos 2/secret.jpg"):
                for kind in ("scan", "catalogue", "export"):
                    assert api.post("/api/jobs", json={"kind": kind, "path": path}).status_code == 403
            scan = run(api, kind="scan")
            assert (scan["state"], scan["result"]["new"], sum("out of the" in note for note in scan["notes"])) == (
                "done",
                5,
                4,
            )
            assert len(gallery.groups()) == 2
            catalogue = run(api, kind="catalogue", path="names.csv")
            assert (catalogue["result"]["suggested"], catalogue["notes"][0][:17]) == (2, "names.csv, line 3")
            gallery.enroll("Grace", [secret, root / "navy/a1.jpg", root / "navy/a2.jpg"])
            export = run(api, kind="export")
            assert export["result"] == {"written": 1, "skipped": 2}
            assert {note.partition(": ")[0] for note in export["notes"]} == {str(secret), str(root / "navy/a2.jpg")}
            assert [path.name for path in tmp_path.rglob("*.xmp") if not path.is_symlink()] == ["a1.jpg.xmp"]
            failed = ended(api, api.post("/api/jobs/catalogue", files={"file": ("../x.csv", b"a,b")}).json())
            assert (failed["state"], failed["error"][:15]) == ("failed", "_x.csv: no head")
            gallery.forget("Grace")
            assert api.get(f"/api/jobs/{catalogue['job_id']}").json() == catalogue


def test_a_job_is_cancelled_from_another_process_and_the_next_waits_its_turn(gallery):
    started = threading.Event()

    def endless(job):
        while True:
            job.update("Counting", 5, 10), started.set(), time.sleep(0.01)

    first, _ = gallery.jobs.start("count", endless), started.wait()
    second = gallery.jobs.start("next", lambda _: {"ran": True})
    assert (gallery.jobs.get(first.job_id).done, second.stage) == (5, "Waiting")
    with Gallery(gallery.path) as other:
        other.jobs.cancel(first.job_id)
        while other.jobs.get(second.job_id).state == "running":
            time.sleep(0.05)
        assert [(job.state, job.result) for job in other.jobs.all()] == [("done", {"ran": True}), ("cancelled", None)]


def test_a_job_that_a_kill_interrupted_is_resumed(tmp_path, recognizer):
    for number in range(100):
        saved(retaken(HOPPER, number / 50), tmp_path / "photos" / f"{number}.jpg")
    with serve_command(tmp_path / "g.db", "--photos", tmp_path / "photos", "--threads", 1) as (_, address):
        api = client_of(address)
        job_id = api.post("/api/jobs", json={"kind": "scan"}).json()["job_id"]
        while not api.get("/api/faces", params={"limit": 1}).json():
            time.sleep(0.02)
    with Gallery(tmp_path / "g.db", recognizer) as gallery, served(gallery, folders=[tmp_path / "photos"]) as api:
        found = api.get(f"/api/jobs/{job_id}").json()
        assert (found["state"], found["interrupted"]) == ("failed", True)
        result = ended(api, api.post(f"/api/jobs/{job_id}/resume").json())["result"]
        assert (result["unchanged"] > 0, len(gallery.sightings())) == (True, 100)


def test_only_a_change_to_what_has_changed_is_stale(archive, tmp_path):
    seen, hers, others = archive.revision, face_in(archive, "a1.jpg").group, face_in(archive, "b1.jpg").group
    archive.scan(saved(retaken(HOPPER, 3), tmp_path / "photos/a3.jpg")), archive.group()
    with acting(seen=seen):
        step = archive.correct.name_group(others, "Eileen").step
        with pytest.raises(StaleError):
            archive.correct.name_group(hers, "Grace")
    seen = archive.revision
    archive.correct.undo(step)
    with served(archive) as api:
        named = {"ids": [face_in(archive, "b1.jpg").face_id], "name": "Sally"}
        assert api.post("/api/corrections/name", json=named, headers={"X-Revision": str(seen)}).status_code == 409
        api.post("/api/corrections/name", json=named, headers={"X-Lineament-User": "Zo%C3%AB"})
    assert [(face.person, face.who, face.source) for face in archive.sightings() if face.person] == [
        ("Sally", "Zoë", "the API")
    ]


def test_a_face_that_was_taken_out_stays_out_once_its_group_is_named_face_by_face(archive):
    group, out = face_in(archive, "a1.jpg").group, face_in(archive, "a2.jpg").face_id
    archive.correct.take_out([out])
    archive.correct.name_faces([face.face_id for face in archive.sightings(group=group)], "Grace"), archive.group()
    assert archive.browse.face(out).suggested is None


def test_a_taken_name_with_a_known_photo_changes_one_person(gallery):
    gallery.enroll("Grace", [retaken(HOPPER), HOPPER], new=True, description="glasses")
    assert [(one.faces, one.description) for one in gallery.people()] == [(1, None), (2, "glasses")]


def test_the_page_is_told_in_its_own_terms(gallery):
    gallery.enroll("Grace", retaken(HOPPER), new=True)
    with served(gallery) as api:
        api.headers["X-Lineament-Page"] = "1"
        answers = [
            api.post("/api/enroll", data={"name": "Ada"}, files=files(photo=HOPPER)),
            api.post("/api/corrections/name", json={"ids": [2], "name": "Grace"}),
            api.post("/api/corrections/accept", json={"ids": [99]}),
            api.post("/api/jobs", json={"kind": "scan"}),
            api.get("/api/people/abc"),
        ]
    assert not [
        one.json() for one in answers if any(mark in one.json()["error"] for mark in ("--", "id:", " id ", "`"))
    ]
    assert for_the_page("no_face", {"problem": "a.jpg: no face found"}) == "a.jpg: no face found"


def test_forget_stays_within_the_allowed_folder_and_leaves_other_jobs_whole(tmp_path, recognizer):
    root, secret = album(tmp_path / "photos"), saved(retaken(HOPPER, 5), tmp_path / "outside/secret.jpg")
    (root / "link").symlink_to(secret.parent), (root / "navy/broken.jpg").write_text("no photo")
    (root / "probe.csv").write_text(f"photo,people\na1.jpg,Ada\n{HOPPER},Ada\n{HOPPER}.absent,Ada\n")
    with Gallery(tmp_path / "g.db", recognizer) as gallery, served(gallery, folders=[root]) as api:
        scan = run(api, kind="scan", path="navy")
        grace = gallery.enroll("Grace", [secret, root / "navy/a1.jpg"])[0].person_id
        gallery.write_xmp(), gallery.scan(root / "space"), gallery.group()
        exists, absent = [note.rpartition(": ")[2] for note in run(api, kind="catalogue", path="probe.csv")["notes"]][
            -2:
        ]
        assert exists == absent
        (spared,) = gallery.sightings(person=grace, suggested=True)
        erased = api.delete(f"/api/people/{grace}", params={"spare": spared.face_id}).json()
        assert (erased["faces_erased"], erased["still_in"], erased["remains"][0]["kind"]) == (
            2,
            [f"{secret}.xmp"],
            "outside",
        )
        assert [path.name for path in tmp_path.rglob("*.xmp") if "Grace" in path.read_text()] == ["secret.jpg.xmp"]
        assert api.get(f"/api/jobs/{scan['job_id']}").json() == scan
        again = ended(api, api.post(f"/api/jobs/{scan['job_id']}/resume").json())
        assert (again["request"], "broken.jpg" in again["notes"][0]) == ({"kind": "scan", "path": "navy"}, True)


def test_an_upload_waits_in_memory_and_two_processes_start_one_scan(gallery, tmp_path, recognizer, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tempfile.mkdtemp(dir=tmp_path)))
    go, photos = threading.Event(), album(tmp_path / "photos")
    with Gallery(gallery.path, recognizer) as other, ThreadPoolExecutor(8) as pool, ExitStack() as stack:
        first, second = (stack.enter_context(served(one, folders=[photos])) for one in (gallery, other))
        for one in (gallery, other):
            one.jobs.start("wait", lambda job: {"waited": go.wait(60)})
        scans = pool.map(lambda api: api.post("/api/jobs", json={"kind": "scan"}).json()["job_id"], [first, second] * 4)
        upload = first.post("/api/jobs/catalogue", files={"file": ("x.csv", b"photo,people\na1.jpg,Ada\n")}).json()
        assert (len({*scans}), upload["state"], os.listdir(folder)) == (1, "running", [])
        go.set()


@pytest.fixture
def boxes(empty, tmp_path):
    """A server with two scanned folders, in each of which 1.jpg shows someone else."""
    folders = [str(tmp_path / name) for name in ("navy", "space")]
    for folder, person in zip(folders, (HOPPER, COLLINS), strict=True):
        saved(retaken(person), f"{folder}/1.jpg")
    saved(retaken(STRANGER), tmp_path / "space/2.jpg")
    empty.scan(folders)
    with served(empty, folders=folders) as api:
        yield api, *folders


def suggestions(gallery):
    return {os.path.relpath(face.photo): face.suggested for face in gallery.sightings(suggested=True)}


def test_a_catalogue_whose_row_fits_two_folders_asks_which_and_counts_only_what_is_new(empty, boxes):
    api, navy, space = boxes

    def upload(rows, **fields):
        return api.post("/api/jobs/catalogue", files={"file": ("c.csv", f"photo,people\n{rows}")}, data=fields)

    asked = ended(api, upload("2.jpg,Sam\n1.jpg,Eileen\n").json())
    assert (asked["state"], asked["code"], asked["fields"]["folders"]) == ("failed", "ambiguous_folder", [navy, space])
    assert (empty.history(), asked["resumable"]) == ([], False)
    assert upload("1.jpg,Eileen\n", folder=os.path.dirname(space)).status_code == 403
    assert ended(api, upload("2.jpg,Sam\n").json())["result"]["suggested"] == 1
    for new in (1, 0):
        result = ended(api, upload("2.jpg,Sam\n1.jpg,Eileen\n1.jpg,Eileen\n", folder=space).json())["result"]
        assert (result["suggested"], result["photos"]) == (new, 2)
    assert suggestions(empty) == {"space/1.jpg": "Eileen", "space/2.jpg": "Sam"}


def test_a_catalogue_among_the_photos_means_those_beside_it_and_else_asks(empty, boxes):
    api, navy, space = boxes
    for path, name in (("navy/c.csv", "Grace"), ("space/c.csv", "Nobody Asked"), ("navy/lists/d.csv", "Eileen")):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(f"photo,people\n1.jpg,{name}\n")
    assert api.post("/api/jobs", json={"kind": "catalogue", "path": "c.csv"}).json()["code"] == "ambiguous_folder"
    assert run(api, kind="catalogue", path="lists/d.csv")["fields"]["folders"] == [navy, space]
    run(api, kind="catalogue", path=f"{navy}/c.csv")
    run(api, kind="catalogue", path="lists/d.csv", folder=space)
    assert run(api, kind="catalogue", path="c.csv", folder=navy)["state"] == "done"
    assert suggestions(empty) == {"navy/1.jpg": "Grace", "space/1.jpg": "Eileen"}


def test_missing_files_are_named_by_a_scan_counted_by_an_export_and_make_no_empty_download(empty, boxes):
    api, navy, space = boxes
    grace, eileen = (empty.enroll(who, f"{at}/1.jpg")[0].person_id for who, at in (("Grace", navy), ("Eileen", space)))
    os.remove(lost := f"{navy}/1.jpg")
    scan = run(api, kind="scan")
    assert scan["result"]["missing"] == 1
    assert scan["notes"] == [f"{lost}: this file is missing; its faces and names are kept"]
    export = run(api, kind="export")
    assert (export["result"], [lost in note for note in export["notes"]]) == ({"written": 1, "skipped": 1}, [True])
    assert run(api, kind="export", folder=space)["result"] == {"unchanged": 1}

    whole = zipfile.ZipFile(io.BytesIO(api.get("/api/photos.zip").content))
    assert sorted(whole.namelist()) == ["1.jpg", "2.jpg", "missing photos.txt"]
    saved(retaken(COLLINS, 2), f"{space}/1.jpg")
    for query, cause in (
        ({"start": 1900}, "no photo"),
        ({"person_id": grace}, "missing"),
        ({"person_id": eileen}, "changed"),
    ):
        answer = api.get("/api/photos.zip", params=query)
        assert (answer.status_code, answer.json()["code"]) == (422, "nothing_to_download")
        assert cause in answer.json()["error"]


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_a_scan_that_stopped_short_can_be_resumed_though_another_job_came_after_it(empty, tmp_path, ending):
    def endless(job):
        while True:
            job.update("Scanning", 0, 1), time.sleep(0.01)

    with served(empty, folders=[saved(retaken(HOPPER), tmp_path / "photos/a.jpg").parent]) as api:
        scan = empty.jobs.start("scan", endless, {"kind": "scan"}).job_id
        later = api.post("/api/jobs", json={"kind": "group"}).json()
        assert not api.get(f"/api/jobs/{scan}").json()["resumable"]
        api.post(f"/api/jobs/{scan}/cancel") if ending == "cancelled" else empty.jobs.stop()
        ended(api, later)
        stopped = ended(api, api.get(f"/api/jobs/{scan}").json())
        assert (stopped["state"], stopped["resumable"]) == (ending, True)
        assert ended(api, api.post(f"/api/jobs/{scan}/resume").json())["result"] == {"new": 1, "faces": 1}
        assert [job["resumable"] for job in api.get("/api/jobs").json() if job["kind"] == "scan"] == [False, False]
