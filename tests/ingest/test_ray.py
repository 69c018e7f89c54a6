"""Ray runs only in a network namespace that has loopback alone, so nothing that it tries can leave the machine."""

import json
import re
import socket
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from scenes import COLLINS, HOPPER, album, command, retaken, saved

from lineament import Gallery


@pytest.fixture(scope="module")
def plain(tmp_path_factory, recognizer):
    """A folder, and what a scan on threads makes of it."""
    photos = album(tmp_path_factory.mktemp("photos"))
    for take in range(60):
        saved(retaken((HOPPER, COLLINS)[take % 2], take / 10), photos / "more" / f"{take:02}.png")
    with Gallery(":memory:", recognizer) as gallery:
        gallery.scan(photos)
        return photos, contents(gallery)


def contents(gallery):
    found = [one for photo in (HOPPER, COLLINS) for one in gallery.find(photo, top=100)]
    return gallery.sightings(), [(one.face_id, pytest.approx(one.score, abs=1e-5)) for one in found]


def test_our_own_cluster_stays_on_loopback_and_gives_a_plain_scans_result(isolated, plain, tmp_path, recognizer):
    tracing = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,bind,sendto", "-o", "calls"]
    ran = isolated([*tracing, *command("scan", "a.db", plain[0], "--ray", "local", "--threads", 1)], tmp_path)
    hosts = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', (tmp_path / "calls").read_text(errors="replace")))
    assert {host.removeprefix("::ffff:") for host in hosts} - {"::1"} == {"127.0.0.1"}
    assert not ran.stderr
    with Gallery(tmp_path / "a.db", recognizer) as gallery:
        assert contents(gallery) == plain[1]


def test_two_nodes_outlive_a_driver_and_a_worker_and_name_what_is_wrong(isolated, plain, tmp_path, recognizer):
    ran = isolated([sys.executable, Path(__file__).with_name("two_nodes.py"), plain[0]], tmp_path)
    found = json.loads(ran.stdout.splitlines()[-1])
    assert (found["nodes"], found["killed"], found["resumed"]) == (["127.0.0.1"] * 2, True, 0)
    with Gallery(tmp_path / "resumed.db", recognizer) as gallery:
        assert contents(gallery) == plain[1]
    ((file, error),) = found["unseen"]
    assert (file, "cannot see this file" in error) == ("private.jpg", True)
    assert "and this is 0.0.1; install the same" in found["other"]


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_an_unreachable_cluster_gets_one_line(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert cli("scan", "a.db", HOPPER, "--ray", f"127.0.0.1:{closed.getsockname()[1]}").refused("cannot reach")
    assert cli("scan", "a.db", HOPPER, "--ray", "nonsense").refused("HOST:PORT")
