"""What a server needs in production: metrics, logs, read-only tokens, workers and a clean stop."""

import json
import re
import signal
import socket
import time
from pathlib import Path

import psutil
import pytest
from scenes import HOPPER
from serving import client_of, files, serve_command, served

WRITER, READER = "w" * 20, "r" * 20


def test_a_read_only_token_changes_nothing_on_any_route(gallery):
    revision, as_reader = gallery.revision, {"Authorization": f"Bearer {READER}"}
    with served(gallery, WRITER, read_token=READER) as api:
        paths = api.get("/openapi.json", headers=as_reader).json()["paths"]
        allowed = {
            path
            for path, methods in paths.items()
            for method in methods.keys() - {"get"}
            if api.request(method, re.sub(r"\{\w+\}", "1", path), headers=as_reader).status_code != 403
        }
        assert {path.rpartition("/")[2] for path in allowed} == {
            "verify",
            "detect",
            "embed",
            "identify",
            "search",
            "find",
        }
        assert api.post("/api/identify", files=files(photo=HOPPER), headers=as_reader).json()[0]["person"] == "Grace"
        assert [api.get(path).status_code for path in ("/api/ready", "/metrics")] == [200, 401]
        assert gallery.revision == revision
        assert api.delete("/api/people/1", headers={"Authorization": f"Bearer {WRITER}"}).status_code == 200


def test_metrics_and_logs_know_a_request_by_its_route_alone(gallery, capsys):
    with served(gallery, log_requests=True) as api:
        api.post("/api/identify", files={"photo": ("Grace.jpg", Path(HOPPER).read_bytes())})
        for path in ("/api/people?name=Grace", "/api/people/Grace", "/Grace"):
            api.get(path)
        metrics = api.get("/metrics").text
    log = capsys.readouterr().err
    assert "Grace" not in metrics + log
    assert 'lineament_requests_total{method="POST",route="/api/identify",status="200"} 1.0' in metrics
    routes = [json.loads(line)["route"] for line in log.splitlines()]
    assert (routes[:2], routes[3]) == (["/api/identify", "/api/people"], "other")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_stop_lets_a_request_finish_and_leaves_no_process(gallery, workers):
    body = json.dumps({"name": "Admiral"}).encode()
    with serve_command(gallery.path, "--workers", workers) as (process, address), client_of(address) as api:
        for _ in range(20):
            assert api.get("/api/people", headers={"Connection": "close"}).status_code == 200
        assert 'route="/api/people",status="200"} 20.0' in api.get("/metrics").text
        children = psutil.Process(process.pid).children()
        assert (len(children) >= 2) == (workers == 2)
        with socket.create_connection(("127.0.0.1", api.base_url.port)) as slow:
            head = "PATCH /api/people/1 HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            slow.sendall(f"{head}Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode())
            assert b" 100 " in slow.recv(999)
            process.send_signal(signal.SIGTERM)
            time.sleep(1.5)
            slow.sendall(body)
            assert b" 200 " in slow.recv(999)
        assert (process.wait(60), process.stderr.read()) == (0, "")
        assert not [one for one in psutil.wait_procs(children, 5)[1] if one.status() != psutil.STATUS_ZOMBIE]
    assert gallery.person(1).person == "Admiral"


def test_workers_end_with_a_killed_supervisor(gallery):
    with serve_command(gallery.path, "--workers", 2) as (process, address), client_of(address) as api:
        assert api.get("/api/ready").status_code == 200
        children = psutil.Process(process.pid).children()
        process.kill()
        alive = [one for one in psutil.wait_procs(children, 30)[1] if one.status() != psutil.STATUS_ZOMBIE]
        for one in alive:
            one.kill()
    assert (len(children) >= 2, alive) == (True, [])
