import hashlib
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scenes import HOPPER, in_new_process

from lineament import Recognizer
from lineament.models.cards import SFACE, YUNET
from lineament.models.openvino_import import ov
from lineament.models.registry import all_cards


@pytest.fixture
def hub(models, tmp_path):
    """A mock hub on loopback, and the environment of a machine that has no models yet."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.requests.append(self.path)
            name = self.path.rpartition("/")[2]
            if server.fault == "silent":
                return server.released.wait()
            unknown_revision = server.fault == "main only" and "/main/" not in self.path
            if server.fault == "404" or unknown_revision or not name.endswith(".onnx"):
                return self.send_error(404)
            body = (models / name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write({"cut off": body[:1000], "wrong bytes": body[::-1]}.get(server.fault, body))
            return None

        do_GET = do_HEAD = answer  # noqa: N815

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.fault, server.requests, server.released = None, [], threading.Event()
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "LINEAMENT_"))}
    server.env = inherited | {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def test_models_are_downloaded_once_and_fill_a_folder(hub, tmp_path):
    assert in_new_process("verify", HOPPER, HOPPER, env=hub.env).returncode == 0
    assert all(path.endswith(".onnx") for path in hub.requests)
    hub.requests.clear()
    assert in_new_process("models", "download", tmp_path / "offline", env=hub.env).returncode == 0
    assert hub.requests == []
    for card in (YUNET, SFACE):
        assert hashlib.sha256((tmp_path / "offline" / card.file.name).read_bytes()).hexdigest() == card.file.sha256


@pytest.mark.parametrize("fault", ["cut off", "wrong bytes", "404"])
def test_a_failed_download_says_what_to_put_where_and_spoils_nothing(hub, tmp_path, fault):
    hub.fault = fault
    failed = in_new_process("models", "download", tmp_path / "offline", env=hub.env)
    (line,) = failed.stderr.splitlines()
    assert failed.returncode == 2
    assert all(word in line for word in (YUNET.file.name, SFACE.file.name, "LINEAMENT_MODELS", "--model builtin"))
    assert not (tmp_path / "offline").exists()
    hub.fault = None
    assert in_new_process("models", "download", tmp_path / "offline", env=hub.env).returncode == 0


@pytest.mark.parametrize(("fault", "revision"), [(None, "a" * 40), ("main only", "main")])
def test_a_pinned_revision_is_tried_first_and_then_found_in_the_cache(hub, fault, revision):
    hub.fault = fault
    pin = (
        "from lineament.models import cards, files; "
        f"files.obtain([cards.YUNET.file.model_copy(update={{'revision': {'a' * 40!r}}})])"
    )
    assert in_new_process(prelude=pin, env=hub.env).returncode == 0
    assert (f"/{'a' * 40}/" in hub.requests[0], f"/{revision}/" in hub.requests[-1]) == (True, True)
    hub.requests.clear()
    assert (in_new_process(prelude=pin, env=hub.env).returncode, hub.requests) == (0, [])


@pytest.mark.parametrize(("fault", "lines"), [(None, 0), ("silent", 1)])
def test_the_demo_prefers_the_default_models_but_does_not_wait_for_a_silent_hub(hub, tmp_path, fault, lines):
    hub.fault = fault
    ran = in_new_process("demo", env=hub.env, cwd=tmp_path)
    assert (ran.returncode, len(ran.stderr.splitlines()), ran.stderr.count("--model builtin")) == (0, lines, lines)


def test_a_damaged_file_in_the_users_folder_is_named(cli, models, tmp_path, monkeypatch):
    shutil.copytree(models, tmp_path / "models")
    (tmp_path / "models" / SFACE.file.name).write_bytes(b"not a model")
    monkeypatch.setenv("LINEAMENT_MODELS", "models")
    assert cli("verify", HOPPER, HOPPER).refused(SFACE.file.name, "sha256")
    statuses = {line["name"]: line["status"] for line in cli("models", "--json").lines}
    assert (statuses["yunet"], statuses["sface"]) == ("ready", "damaged")


def test_models_lists_every_card_with_its_licence(cli):
    listing = cli("models").out
    assert all(card.name in listing and card.licence in listing for card in all_cards())


def test_the_rewritten_graph_gives_what_the_published_file_gives(models):
    card = SFACE
    (face,) = Recognizer(card.name, precision="float32").faces(HOPPER)
    untouched = ov.Core().compile_model(models / card.file.name, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    pixels = (face.crop.transpose(2, 0, 1)[np.newaxis].astype(np.float32) - card.pixel_mean) / card.pixel_scale
    expected = untouched({card.input_name: pixels})[0][0]
    assert face.embedding * face.measures.norm == pytest.approx(expected, abs=2e-3)


def test_a_damaged_or_unwritable_cache_of_compiled_models_is_only_slower(recognizer, tmp_path, monkeypatch):
    (face,) = recognizer.faces(HOPPER)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Recognizer()
    kept = list(tmp_path.glob("lineament/compiled/*"))
    assert kept
    for path in kept:
        path.write_bytes(path.read_bytes()[:-100])
    assert Recognizer().verify(face, HOPPER).score == pytest.approx(1)
    monkeypatch.setenv("XDG_CACHE_HOME", str(kept[0]))
    assert Recognizer().verify(face, HOPPER).score == pytest.approx(1)
