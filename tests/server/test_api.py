import json
import logging
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection

import httpx
import numpy as np
import pytest
import schemathesis
from scenes import COLLINS, HOPPER, STRANGER, couple, encoded, page, retaken, saved
from serving import client_of, files, serve_command, served

from lineament import Gallery, Recognizer
from lineament.server import intake

TOKEN = "a-token-of-16-or-more"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}
OPENING = b'--x\r\nContent-Disposition: form-data; name="photo"; filename="a.jpg"\r\n\r\n'


@pytest.fixture
def api(gallery):
    with served(gallery) as client:
        yield client


def refused(answer, status, *words):
    error = answer.json()["error"]
    return answer.status_code == status and "\n" not in error and all(word in error for word in words)


def begun(api, **headers):
    """An upload of which only the start has been sent."""
    connection = HTTPConnection(api.base_url.host, api.base_url.port, timeout=20)
    connection.putrequest("POST", "/api/detect")
    for name, value in (MULTIPART | headers).items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return connection


def test_answers_are_the_commands_own_json(api, cli, tmp_path):
    saved(couple(), "both.jpg")
    saved(retaken(HOPPER), "again.jpg")
    verified = api.post("/api/verify", files=files(a="both.jpg", b="again.jpg"), data={"face_a": "1", "fmr": "1e-5"})
    assert verified.json() == cli("verify", "both.jpg", "again.jpg", "--face-a", 1, "--fmr", "1e-5", "--json").json
    assert verified.json()["match"]
    assert api.post("/api/detect", files=files(photo="both.jpg")).json() == cli("detect", "both.jpg", "--json").json
    identified = api.post("/api/identify", files=files(photo="both.jpg")).json()
    assert identified == cli("identify", "people.db", "both.jpg", "--json").lines
    assert [face["person"] for face in identified] == ["Grace", "Eileen"]
    assert api.get("/api/people").json() == cli("people", "people.db", "--json").lines
    claim = api.post("/api/people/1/verify", files=files(photo="again.jpg")).json()
    assert claim == cli("verify", "again.jpg", "--gallery", "people.db", "--person", "Grace", "--json").json

    cli("embed", "both.jpg", "-o", "both.npz")
    embedded, stored = api.post("/api/embed", files=files(photo="both.jpg")).json(), np.load("both.npz")
    for name in ("embeddings", "boxes", "quality"):
        np.testing.assert_allclose(embedded[name], stored[name], rtol=1e-6)


def test_descriptions_order_people_as_in_the_commands(api, cli, text_model):
    words = "a young woman with brown hair"
    found = api.post("/api/search", json={"description": words}).json()
    assert found == cli("search", "people.db", words, "--json").json
    assert found["candidates"][0]["person"] == "Eileen"
    (stranger,) = api.post("/api/identify", files=files(photo=STRANGER), data={"describe": words}).json()
    assert stranger["words_used"]
    assert stranger["person"] is None


def test_people_are_addressed_by_id(api, gallery):
    def enrol(image, **fields):
        return api.post("/api/enroll", files={"photo": ("new.png", encoded(image))}, data=fields)

    (namesake,) = enrol(retaken(STRANGER), name="Grace").json()
    assert namesake["person_id"] == 3
    assert not enrol(retaken(STRANGER), name="Grace").json()[0]["added"]  # a retry starts nobody
    assert enrol(retaken(HOPPER), person_id=1).json()[0]["person"] == "Grace"
    assert refused(enrol(retaken(HOPPER, 2), name="id:1"), 422, "kept for ids")
    assert refused(enrol(retaken(HOPPER, 2)), 422, "name", "person_id")
    assert api.patch("/api/people/3", json={"name": "Søren Ångström"}).json()["person"] == "Søren Ångström"
    for part in ("soren", "STROM sø", "ångs"):
        assert [one["person_id"] for one in api.get("/api/people", params={"name": part}).json()] == [3]
    some = api.get("/api/people", params={"offset": 1, "limit": 1})
    assert ([one["person"] for one in some.json()], some.headers["x-total-count"]) == (["Grace"], "3")
    assert api.delete("/api/people/1").json() == {"person": "Grace", "faces_erased": 2}
    assert api.get("/api/people/1").json() == {"error": "nobody has the id 1", "code": "no_such_record"}
    assert [face.person_id for face in gallery.faces()] == [2, 3]


def test_bad_requests_are_told_the_cause(api):
    good = files(a=HOPPER)
    for second, words in (
        (b"plain text", "not a readable"),
        (b"", "empty"),
        (HOPPER.read_bytes()[:3000], "truncated"),
        (encoded(page((200, 200))), "no face"),
        (encoded(couple()), "face_b"),
    ):
        assert refused(api.post("/api/verify", files=good | {"b": ("second.jpg", second)}), 422, "second.jpg", words)
    assert refused(api.post("/api/verify", files=good), 422, "b: this field is missing")
    for place in (str(COLLINS), f"{api.base_url}static/icon.svg"):
        assert refused(api.post("/api/verify", files=good, data={"b": place}), 422, "b: must be an uploaded file")
    both = files(a=HOPPER, b=COLLINS)
    assert refused(api.post("/api/verify", files=both, data={"fmr": "nan"}), 422, "fmr")
    assert refused(api.post("/api/verify", files=both, data={"frm": "1e-6"}), 422, "frm: no such field")
    assert refused(api.post("/api/verify?fmr=1e-6", files=both), 422, "query")
    assert refused(api.post("/api/verify", content=b"broken", headers=MULTIPART), 400)
    assert refused(api.patch("/api/people/1", content=b"{", headers={"Content-Type": "application/json"}), 422, "JSON")
    assert refused(api.delete("/api/people/Grace"), 422, "person_id")


def test_sixteen_clients_get_the_answers_that_one_gets(api):
    def ask(number):
        photo = ("a.png", encoded(retaken((HOPPER, COLLINS)[number % 2], number % 3)))
        return api.post("/api/identify", files={"photo": photo}).json()

    alone = [ask(number) for number in range(6)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(48))) == alone * 8


def test_an_oversized_upload_is_refused_before_it_is_read(api, monkeypatch):
    answer = begun(api, Content_Length=10**10).getresponse()
    assert answer.status == 413
    assert json.load(answer) == {"error": "the request is over the limit of 100 MB", "code": "request_too_large"}

    monkeypatch.setattr(intake, "MOST_UPLOAD_BYTES", 2_000_000)
    endless, piece = begun(api, Transfer_Encoding="chunked"), OPENING + bytes(3_000_000)
    endless.send(b"%x\r\n%s\r\n" % (len(piece), piece))
    assert endless.getresponse().status == 413


def test_a_stalled_upload_gives_up_its_place(api, monkeypatch):
    monkeypatch.setattr(intake, "PATIENCE_SECONDS", 0.1)
    assert begun(api, Content_Length=1000).getresponse().status == 408


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 1), ("MOST_BYTES_IN_ALL", 100_000)])
def test_overload_gets_503_and_passes(api, monkeypatch, limit, value):
    entered, released, faces = threading.Event(), threading.Event(), Recognizer.faces

    def held(*arguments, **options):
        entered.set()
        released.wait(20)
        return faces(*arguments, **options)

    def detect():
        return api.post("/api/detect", files=files(photo=HOPPER))

    monkeypatch.setattr(intake, limit, value)
    monkeypatch.setattr(Recognizer, "faces", held)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(detect)
        assert entered.wait(20)
        second, health = detect(), api.get("/api/health")
        released.set()
    assert refused(second, 503, "busy")
    assert second.headers["retry-after"] == "1"
    assert [answer.status_code for answer in (health, first.result(), detect())] == [200] * 3


def test_a_foreign_host_or_origin_is_refused(api, gallery):
    port = api.base_url.port
    for host in ("photos.example", f"localhost.example:{port}", "127.0.0.1.example", "x@localhost", "0.0.0.0", ""):
        assert refused(api.get("/api/people", headers={"Host": host}), 403, "Host")
    for origin in ("http://photos.example", "null", f"http://127.0.0.1:{port + 1}"):
        assert refused(api.delete("/api/people/1", headers={"Origin": origin}), 403, "Origin")
    assert len(gallery.people()) == 2
    for host in (f"localhost:{port}", f"[::1]:{port}", "LOCALHOST:9000"):
        answer = api.get("/api/people", headers={"Host": host, "Origin": f"http://{host}"})
        assert (answer.status_code, answer.headers["cache-control"]) == (200, "no-store")


def test_with_a_token_only_the_empty_page_and_health_are_open(gallery):
    with served(gallery, TOKEN) as api:
        for path in (
            "/api/people",
            "/openapi.json",
            "/page/overview",
            "/page/faces/1/picture",
            "/static/%2e%2e/api.py",
        ):
            for given in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}):
                assert refused(api.get(path, headers=given), 401, "token")
        assert [api.get(path).status_code for path in ("/", "/static/main.js", "/api/health")] == [200] * 3
        assert len(api.get("/api/people", headers={"Authorization": f"Bearer {TOKEN}", "Host": "nas"}).json()) == 2


def test_any_address_but_loopback_gets_a_token(cli, monkeypatch):
    tokens = []

    class Stopped:
        def __init__(self, token):
            tokens.append(token)

        def run(self, _):
            raise KeyboardInterrupt

    monkeypatch.setattr("lineament.server.serving.create_app", lambda _, token, **options: token)
    monkeypatch.setattr("lineament.server.serving.server_for", Stopped)
    assert "http://127.0.0.1:" in cli("serve", "a.db", "--port", 0).out
    exposed = cli("serve", "a.db", "--port", 0, "--host", "0.0.0.0")
    assert tokens[0] is None
    assert len(tokens[1]) >= 32
    assert f"#token={tokens[1]}" in exposed.out
    assert cli("serve", "a.db", "--token", "short").refused("16")


def test_a_port_in_use_is_one_line_and_creates_nothing(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert cli("serve", "new.db", "--port", port).refused(port, "in use")
    assert not (tmp_path / "new.db").exists()


def test_a_fault_is_logged_without_its_message(api, monkeypatch, caplog):
    def fail(_, person_id, *, name):
        raise ValueError(name)

    monkeypatch.setattr(Gallery, "update", fail)
    with caplog.at_level(logging.ERROR):
        assert refused(api.patch("/api/people/1", json={"name": "Ada"}), 500, "log")
    assert "ValueError" in caplog.text
    assert "Ada" not in caplog.text


def test_the_command_creates_the_gallery_logs_no_name_and_stops_cleanly(tmp_path):
    with serve_command(tmp_path / "new.db") as (process, address), client_of(address) as api:
        assert api.post("/api/enroll", files=files(photo=HOPPER), data={"name": "Grace"}).is_success
        assert api.get("/api/people?name=Grace").json()[0]["faces"] == 1
        film = encoded(retaken(HOPPER), "WEBP", save_all=True, append_images=[retaken(COLLINS)])  # it is read in part
        assert api.post("/api/detect", files={"photo": ("Grace.webp", film)}).is_success
        assert api.post("/api/detect", content=b"Grace", headers=MULTIPART).status_code == 400
        assert process.stdout.readline() == "Press Ctrl+C to stop\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == ("", "")
        assert process.returncode == 0


def test_a_kill_loses_no_name_that_was_confirmed(archive, tmp_path):
    confirmed = []
    with (
        serve_command(tmp_path / "archive.db") as (process, address),
        client_of(address) as api,
        suppress(httpx.TransportError),
    ):
        for number in range(10_000):
            api.post("/api/corrections/name", json={"ids": [1], "name": f"Person {number}"}).raise_for_status()
            confirmed.append(f"Person {number}")
            if number == 5:
                threading.Timer(0.05, process.kill).start()
    assert 5 < len(confirmed) < 10_000
    assert set(confirmed) <= {one.person for one in archive.people()}
    assert archive.faces()[0].person in (confirmed[-1], f"Person {len(confirmed)}")


def test_schemathesis_finds_no_fault(api, tmp_path, text_model):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    line = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}openapi.json", "--checks", checks]
    line += ["--max-examples", "15", "--generation-deterministic", "--phases", "coverage,fuzzing"]
    ran = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_real_answers_fit_the_published_schema(api):
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    mixed = [*files(photo=HOPPER).items(), ("photo", ("a.txt", b"text"))]
    for path, uploads, fields in (
        ("/api/verify", files(a=HOPPER, b=COLLINS), {"explain": "true"}),
        ("/api/detect", files(photo=HOPPER), {}),
        ("/api/embed", files(photo=HOPPER), {}),
        ("/api/identify", files(photo=HOPPER), {}),
        ("/api/enroll", files(photo=STRANGER), {"name": "Someone"}),
        ("/api/batch/identify", mixed, {}),
        ("/api/batch/enroll", mixed, {"name": "Grace"}),
    ):
        answer = api.post(path, files=uploads, data=fields).raise_for_status()
        answer.request.read()
        assert schema[path]["POST"].is_valid_response(answer)


def test_faces_are_listed_found_grouped_corrected_and_erased_one_by_one(archive):
    with served(archive) as api:
        listed = api.get("/api/faces", params={"limit": 4})
        assert (len(listed.json()), listed.headers["X-Total-Count"]) == (4, "6")
        hers = [face["face_id"] for face in api.post("/api/find", files=files(photo=HOPPER)).json() if face["match"]]
        grace = api.post("/api/corrections/name", json={"ids": hers[:1], "name": "Grace"}).json()["person_id"]
        assert [(one["faces"], one["confirmed"]) for one in api.post("/api/groups").json() if one["person"]] == [(3, 1)]
        api.post("/api/corrections/reject", json={"ids": hers[1:2]}).raise_for_status()
        assert len(api.get("/api/faces", params={"person_id": grace}).json()) == 2
        assert api.post("/api/corrections/undo").json()["action"] == "reject"
        assert api.get(f"/api/faces/{hers[0]}/picture").headers["content-type"] == "image/jpeg"
        assert api.delete(f"/api/faces/{hers[0]}").json()["faces_erased"] == 1
        assert refused(api.get(f"/api/faces/{hers[0]}"), 404, "no face has the id")
        assert api.get(f"/api/people/{grace}").json()["faces"] == 0


def test_enrolling_by_an_external_id_can_be_repeated(api):
    fields = {"name": "Sam", "external_id": "u/1", "data": '{"plan": 2}'}
    first, again = (api.post("/api/enroll", files=files(photo=STRANGER), data=fields).json()[0] for _ in "12")
    assert (again["person_id"], again["added"]) == (first["person_id"], False)
    (person,) = api.get("/api/people", params={"external_id": "u/1"}).json()
    assert (person["data"], api.get("/api/people", params={"external_id": "u"}).json()) == ({"plan": 2}, [])


def test_a_repeated_field_is_refused_where_one_value_is_meant(api):
    (upload,) = files(photo=HOPPER).values()
    for path, fields in (("verify", "aab"), ("identify", ["photo"] * 2), ("people/1/verify", ["photo"] * 2)):
        answer = api.post(f"/api/{path}", files=[(field, upload) for field in fields])
        assert refused(answer, 422, f"{fields[0]}: this field takes one value")
    assert refused(api.post("/api/verify", files=files(a=HOPPER, b=HOPPER), data={"fmr": ["1e-6", "0.1"]}), 422, "fmr")
