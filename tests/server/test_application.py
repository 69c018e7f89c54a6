"""The API as an application uses it: by its own ids, many photos at a time, and through a generated client."""

import importlib
import io
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.client import HTTPConnection
from importlib.util import find_spec
from urllib.parse import quote

import pytest
from scenes import COLLINS, HOPPER, STRANGER, couple, encoded, head, page, retaken
from serving import served

from lineament.pipeline.engine import Engine
from lineament.server.batch_routes import MOST_PHOTOS

WRITER, READER = "w" * 20, "r" * 20
# Its hooks only format the code, and it must be told which types are files.
GENERATOR = {
    "post_hooks": [],
    "content_type_overrides": dict.fromkeys(("image/jpeg", "application/zip"), "application/octet-stream"),
}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}


@pytest.fixture
def api(empty):
    with served(empty) as client:
        yield client


def photos(*pictures):
    contents = (one if isinstance(one, bytes) else encoded(one, "JPEG", quality=95) for one in pictures)
    return [("photo", (f"{number}.jpg", content)) for number, content in enumerate(contents)]


def at(external_id):
    return "/api/external/" + quote(external_id, safe="").replace(".", "%2E")


def nearly(number):
    """A product of matrices is rounded otherwise in a batch."""
    return pytest.approx(float(number), abs=1e-5)


def outcome(answer):
    return answer.status_code, answer.json().get("code")


def test_an_id_of_any_characters_reaches_its_own_person(api, empty):
    ids = ["a", "a/", "/a", "a//b", "a/verify", "a%2Fverify", "..", "a/../b", " a ", "A", "7", "?x=1#y", "Zoë 😀+\\"]
    (face,) = empty.recognizer.faces(HOPPER)
    for number, external_id in enumerate(ids):
        empty.enroll(f"User {number}", replace(face, crop=face.crop + number), external_id=external_id)
    claim = photos(retaken(HOPPER))
    for number, external_id in enumerate(ids):
        person = api.get(at(external_id)).json()
        assert (person["external_id"], person) == (external_id, api.get(f"/api/people/{number + 1}").json())
        assert api.patch(at(external_id), json={"data": {"n": number}}).json()["person_id"] == number + 1
    for external_id in ("a/", "a/verify"):
        by_id = api.post(f"/api/people/{ids.index(external_id) + 1}/verify", files=claim).json()
        assert (by_id["match"], api.post(f"{at(external_id)}/verify", files=claim).json()) == (True, by_id)
    assert api.get("/api/external/a//b").json()["external_id"] == "a//b"
    assert api.delete(f"{at('a')}%0A").is_client_error
    for unusable in ("/api/external/a%FF", "/api/external/", at("a" * 501)):
        assert api.delete(unusable).status_code == 422
    assert api.post(at("a/verify"), files=claim).status_code == 422  # it must not be taken for a check of "a"
    assert api.delete(at("a/verify")).json() == {"person": "User 4", "faces_erased": 1}
    assert outcome(api.delete(at("a/verify"))) == (404, "no_such_person")
    assert {one.external_id for one in empty.people()} == {*ids} - {"a/verify"}


def test_an_update_is_one_step_or_nothing(api, empty):
    empty.enroll("Grace", HOPPER, external_id="u1", description="a cap", data={"plan": 1})
    empty.enroll("Eileen", COLLINS, external_id="u2")
    before = api.get(at("u1")).json()
    for change, code in (
        ({"name": "Admiral", "external_id": "u2"}, "external_id_taken"),
        ({"name": " ", "data": {}}, "bad_name"),
        ({"name": None}, "invalid_request"),
        ({"person": "Admiral"}, "invalid_request"),
        ({"name": "Admiral", "data": {"notes": "x" * 20_000}}, "gallery_refused"),
    ):
        assert outcome(api.patch(at("u1"), json=change)) == (422, code)
    assert (api.patch(at("u1"), json={}).json(), len(empty.history())) == (before, 2)

    rest = {"description": "glasses", "data": {"seats": [2]}, "external_id": "u/3"}
    after = api.patch(at("u1"), json={"name": "<b>Admiral</b>"} | rest).json()
    assert after == before | {"person": "<b>Admiral</b>"} | rest
    assert (api.get(at("u1")).status_code, api.get(at("u/3")).json(), len(empty.history())) == (404, after, 3)
    empty.correct.undo()
    assert api.get(at("u1")).json() == before
    api.patch("/api/people/1", json=dict.fromkeys(rest)).raise_for_status()
    grace = empty.person(1)
    assert (grace.person, grace.description, grace.data, grace.external_id) == ("Grace", None, None, None)


def test_erasing_by_id_reaches_merged_accounts_and_an_undone_enrolment(api, empty, tmp_path):
    for external_id, photo in (("first", HOPPER), ("second", retaken(HOPPER)), ("undone", COLLINS)):
        empty.enroll(external_id.upper(), photo, external_id=external_id)
    empty.correct.undo()
    empty.correct.merge_people("FIRST", "SECOND")
    assert api.get(at("second")).json()["person"] == "FIRST"
    assert api.patch(at("second"), json={"external_id": "third"}).status_code == 422
    assert api.delete(at("second")).json() == {
        "person": "FIRST",
        "faces_erased": 2,
        "external_ids": ["first", "second"],
    }
    assert (api.get(at("undone")).status_code, api.delete(at("undone")).status_code) == (404, 200)
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("archive.db*"))
    assert [word for word in (b"FIRST", b"SECOND", b"UNDONE", b"second") if word in stored] == []


def test_a_read_only_token_reads_and_verifies_by_id_and_no_log_holds_the_id(empty, capsys, caplog):
    empty.enroll("Grace", HOPPER, external_id="secret/verify")
    revision, path, claim = empty.revision, at("secret/verify"), photos(retaken(HOPPER))
    with served(empty, WRITER, read_token=READER, log_requests=True) as api:
        api.headers["Authorization"] = f"Bearer {READER}"
        allowed = api.get(path), api.post(f"{path}/verify", files=claim), api.post("/api/batch/identify", files=claim)
        refused = api.delete(path), api.patch(path, json={"name": "Ada"}), api.post("/api/batch/enroll", files=claim)
        assert [answer.status_code for answer in (*allowed, *refused)] == [200] * 3 + [403] * 3
        assert api.get(at("secret/unknown")).status_code == 404
        told = api.get("/metrics").text
    told += capsys.readouterr().err + caplog.text
    assert ("secret" in told, "Grace" in told, empty.revision) == (False, False, revision)
    assert all(f'route="/api/{route}"' in told for route in ("external/{external_id:path}/verify", "batch/identify"))


def test_a_batch_is_identified_in_order_and_a_bad_photo_fails_alone(api, empty):
    empty.enroll("Grace", HOPPER), empty.enroll("Eileen", COLLINS)
    cut = encoded(head(HOPPER), "JPEG")[:3000]
    sent = photos(retaken(COLLINS), b"plain text", couple(), b"", cut, page((200, 200)), head(STRANGER))
    found = api.post("/api/batch/identify", files=sent, data={"top": 1}).json(parse_float=nearly)
    assert [one["photo"] for one in found] == [f"{number}.jpg" for number in range(7)]
    assert [one.get("code") or [face["person"] for face in one["faces"]] for one in found] == [
        ["Eileen"],
        "not_a_photo",
        ["Grace", "Eileen"],
        "not_a_photo",
        "photo_damaged",
        [],
        [None],
    ]
    for upload, one in zip(sent, found, strict=True):
        alone = api.post("/api/identify", files=[upload], data={"top": 1}).json()
        assert one == {"photo": one["photo"]} | (alone if "code" in one else {"faces": alone})


def test_a_batch_is_enrolled_as_one_step_and_a_repeat_changes_nothing(api, empty):
    rows = [
        (head(HOPPER), "u1", "Sam", '{"plan": 2}', (1, True)),
        (b"plain text", "u2", "Ada", "", "not_a_photo"),
        (head(COLLINS), "u3", "Sam", "null", (2, True)),
        (retaken(HOPPER), "u1", "", "", (1, True)),
        (retaken(COLLINS), "u1", "", "", "not_that_person"),
        (head(COLLINS), "u4", "Ada", "", "already_enrolled"),
        (couple(), "u5", "Ada", "", "ambiguous_face"),
        (head(STRANGER), "", "", "", "bad_name"),
        (head(STRANGER), "", "Sam", "", (3, True)),
    ]
    pictures, ids, names, data, expected = map(list, zip(*rows, strict=True))

    def enrol():
        answer = api.post(
            "/api/batch/enroll", files=photos(*pictures), data={"external_id": ids, "name": names, "data": data}
        ).json()
        assert [one["photo"] for one in answer] == [f"{number}.jpg" for number in range(len(rows))]
        return [one.get("code") or (one["person_id"], one["added"]) for one in answer]

    assert enrol() == expected
    people = empty.people()
    assert [(one.external_id, one.faces, one.data) for one in people] == [
        ("u1", 2, {"plan": 2}),
        ("u3", 1, None),
        (None, 1, None),
    ]
    assert enrol() == [one if isinstance(one, str) else (one[0], False) for one in expected]
    assert (empty.people(), len(empty.history())) == (people, 1)


def test_a_batch_with_one_name_is_one_person_and_its_fields_must_fit_its_photos(api, empty):
    def enrol(**fields):
        return api.post("/api/batch/enroll", files=photos(head(HOPPER), retaken(HOPPER), b"", b""), data=fields)

    for fields in ({}, {"name": ["Grace", "Ada"]}, {"name": "Grace", "data": "[1]"}, {"name": "Grace", "face": "all"}):
        assert enrol(**fields).status_code == 422
    assert [[one.get("person_id") for one in enrol(name="Grace").json()] for _ in "12"] == [[1, 1, None, None]] * 2
    assert [(one.person, one.faces) for one in empty.people()] == [("Grace", 2)]
    for path in ("/api/batch/identify", "/api/batch/enroll"):
        assert outcome(api.post(path, content=b"broken", headers=MULTIPART)) == (400, "invalid_request")
        assert outcome(api.post(path, json={"photo": ["a.jpg"]})) == (422, "invalid_request")
        assert outcome(api.post(path, files=photos(b""), data={"face": ["1", "2"]})) == (422, "invalid_request")


@pytest.mark.parametrize("path", ["/api/batch/identify", "/api/batch/enroll"])
def test_a_batch_past_its_size_is_refused_before_the_rest_is_sent(api, path):
    part = b'--x\r\nContent-Disposition: form-data; name="photo"; filename="a.jpg"\r\n\r\nx\r\n'
    for length, sent, limit in ((10**9, b"", "100 MB"), (10**7, part * (MOST_PHOTOS + 1), "256 photos")):
        connection = HTTPConnection(api.base_url.host, api.base_url.port, timeout=20)
        connection.request("POST", path, sent, MULTIPART | {"Content-Length": length})
        answer = connection.getresponse()
        refusal = json.load(answer)
        assert (answer.status, refusal["code"], limit in refusal["error"]) == (413, "request_too_large", True)
    each = {field: ["{}"] * MOST_PHOTOS for field in ("name", "external_id", "description", "data")}
    full = api.post(path, files=photos(b"x") * MOST_PHOTOS, data=each if "enroll" in path else {})
    assert [one["code"] for one in full.json()] == ["not_a_photo"] * MOST_PHOTOS


def test_batches_at_once_share_the_servers_threads_even_with_documents(api, empty, monkeypatch):
    threads, opening = set(), Engine.open

    def noting(engine, source):
        threads.add(threading.current_thread())
        return opening(engine, source)

    empty.enroll("Grace", HOPPER)
    monkeypatch.setattr(Engine, "open", noting)
    sent = photos(
        retaken(HOPPER), encoded(head(HOPPER).copy(), "TIFF", save_all=True, append_images=[head(COLLINS).copy()])
    )
    with ThreadPoolExecutor(6) as pool:
        answers = [*pool.map(lambda _: api.post("/api/batch/identify", files=sent).json(), range(6))]
    names = [[face["person"] for one in answer for face in one["faces"]] for answer in answers]
    assert names == [["Grace", "Grace", None]] * 6
    assert 0 < len(threads) <= empty.recognizer.workers


@pytest.mark.skipif(
    not find_spec("openapi_python_client"), reason="needs `pip install --no-deps openapi-python-client`"
)
def test_a_generated_client_does_sign_up_sign_in_a_duplicate_check_and_erasure(empty, tmp_path, monkeypatch):
    def call(operation, *path, **body):
        return importlib.import_module(f"generated.api.default.{operation}").sync(*path, client=client, **body)

    def upload(picture):
        return File(io.BytesIO(encoded(picture)), "selfie.png")

    with served(empty, WRITER) as api:
        (tmp_path / "openapi.json").write_bytes(
            api.get("/openapi.json", headers={"Authorization": f"Bearer {WRITER}"}).content
        )
        (tmp_path / "config.json").write_text(json.dumps(GENERATOR))
        options = "--path openapi.json --config config.json --meta none --output-path generated --fail-on-warning"
        line = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
        ran = subprocess.run(line, capture_output=True, text=True, timeout=120)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        monkeypatch.syspath_prepend(tmp_path)
        from generated import AuthenticatedClient, models
        from generated.types import File

        with AuthenticatedClient(str(api.base_url), WRITER, httpx_args={"trust_env": False}) as client:
            form = models.Enrolling([upload(head(HOPPER))], name="Grace", external_id="shop/17", data='{"plan": 2}')
            (signed_up,) = call("enroll", body=form)
            assert call("person_by_external_id", "shop/17").person_id == signed_up.person_id

            for picture, verdict in ((retaken(HOPPER), "same"), (retaken(COLLINS), "different")):
                checked = call("verify_person_by_external_id", "shop/17", body=models.Claim(upload(picture)))
                assert checked.verdict == verdict

            probes = [upload(retaken(HOPPER, 2)), File(io.BytesIO(b"text"), "a.txt"), upload(head(COLLINS))]
            known, bad, new = call("batch_identify", body=models.BatchProbe(probes))
            assert (known.faces[0].external_id, bad.code, new.faces[0].person) == ("shop/17", "not_a_photo", None)
            form = models.BatchEnrolling([upload(retaken(HOPPER, 2)), upload(head(COLLINS))], external_id=["18", "19"])
            assert [one.added for one in call("batch_enroll", body=form)] == [True, True]
            assert [one.external_ids for one in call("duplicates")] == [["shop/17", "18"]]

            changed = call("update_by_external_id", "shop/17", body=models.PersonUpdate(name="Admiral"))
            assert (changed.person, changed.data.to_dict()) == ("Admiral", {"plan": 2})
            assert call("forget_by_external_id", "shop/17").faces_erased == 1
            assert call("person_by_external_id", "shop/17").code == "no_such_person"
    assert [one.external_id for one in empty.people()] == ["18", "19"]
