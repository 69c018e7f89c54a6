"""The commands' output and exit codes, which programs rely on."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from scenes import COLLINS, HOPPER, STRANGER, couple, head, in_new_process, page, retaken, saved


@pytest.fixture
def album(cli):
    saved(couple(), "album/both.jpg")
    saved(page((300, 200)), "album/wall.jpg")
    Path("album/broken.jpg").write_bytes(b"\xff\xd8\xff junk")
    return "album"


def test_the_demo_names_two_portraits_and_saves_a_picture(cli):
    ran = cli("demo")
    names = [line.split("  ")[1][3:] for line in ran.out.splitlines() if "  quality" in line]
    assert names == ["Grace Hopper", "Eileen Collins", "unknown", "unknown"]
    assert "Too poor to tell" in ran.out
    assert os.listdir() == ["lineament-demo.png"]
    assert Image.open("lineament-demo.png").width > 1000


def test_verify_exits_by_its_verdict(cli):
    same = cli("verify", HOPPER, saved(retaken(HOPPER), "a.png"), "--json", "--fmr", "1e-3")
    assert same.code == 0
    assert same.json.keys() >= {"match", "verdict", "score", "threshold", "fmr", "fmr_at_score", "model"}
    assert (same.json["verdict"], same.json["fmr"], same.json["model"]) == ("same", 1e-3, "sface")
    different = cli("verify", HOPPER, COLLINS)
    assert different.code == 1
    assert "pairs of different people" in different.out


def test_verify_says_how_to_choose_between_two_faces(cli, album):
    assert cli("verify", "album/both.jpg", COLLINS).refused("album/both.jpg", "--face-a")
    assert cli("verify", "album/both.jpg", COLLINS, "--face-a", 2).code == 0
    assert cli("verify", HOPPER, "album/wall.jpg").refused("album/wall.jpg", "no face")


def test_verify_takes_an_enrolled_person(cli, gallery):
    codes = [cli("verify", HOPPER, "--gallery", "people.db", "--person", name).code for name in ("Grace", "id:2", "X")]
    assert codes == [0, 1, 2]


def test_detect_prints_a_line_a_photo_and_draws(cli, album):
    ran = cli("detect", album, "--json", "--draw", "drawn")
    both, broken, wall = ran.lines
    assert ran.code == 0
    assert [face.keys() >= {"box", "landmarks", "confidence", "quality"} for face in both["faces"]] == [True, True]
    assert (broken.keys(), wall["faces"]) == ({"photo", "error", "code"}, [])
    assert "album/broken.jpg" in ran.err
    assert Image.open(both["drawing"]).width >= 560


def test_embed_writes_a_row_a_face_and_names_what_it_could_not_use(cli, album, recognizer):
    ran = cli("embed", album, HOPPER, "-o", "out.npz")
    stored = np.load("out.npz", allow_pickle=False)
    faces = recognizer.faces("album/both.jpg") + recognizer.faces(HOPPER)
    assert (ran.code, len(ran.err.splitlines())) == (0, 2)
    assert stored["paths"].tolist() == ["album/both.jpg", "album/both.jpg", str(HOPPER)]
    assert stored["embeddings"].dtype == np.float32
    assert stored["embeddings"] == pytest.approx(np.array([face.embedding for face in faces]), abs=1e-4)
    assert stored["boxes"] == pytest.approx(np.array([face.box for face in faces]))


def test_embed_keeps_an_older_file_when_it_fails(cli, album):
    Path("out.npz").write_text("older")
    assert cli("embed", "album/wall.jpg", "-o", "out.npz").refused("wall.jpg", "no face")
    assert cli("embed", HOPPER, "-o", "album/both.jpg").refused("both.jpg", "left alone")
    assert cli("embed", HOPPER, "-o", "nowhere/out.npz").refused("nowhere/out.npz")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))"
    full = in_new_process("embed", HOPPER, "-o", "out.npz", prelude=limit)
    assert (full.returncode, len(full.stderr.splitlines())) == (2, 1)
    assert (Path("out.npz").read_text(), sorted(os.listdir())) == ("older", ["album", "out.npz"])


def test_enrol_identify_rename_forget(cli, album):
    saved(head(HOPPER), "people/Grace/1.jpg")
    saved(head(COLLINS), "people/Eileen/trip/1.jpg")
    assert "2 faces of 2 people" in cli("enroll", "g.db", "--folder", "people").out
    assert cli("enroll", "g.db", "Grace", HOPPER, "album/broken.jpg").code == 0
    assert cli("enroll", "g.db", "Grace", "album/both.jpg").refused("both.jpg", "--face")
    assert cli("rename", "g.db", "Eileen", "Eileen Collins").code == 0
    people = [(line["person"], line["faces"]) for line in cli("people", "g.db", "--json").lines]
    assert people == [("Eileen Collins", 1), ("Grace", 2)]

    assert cli("forget", "g.db", "Grace").code == 0
    unknown, named = cli("identify", "g.db", album, "--json").lines
    assert (unknown["person"], named["person"], named["photo"]) == (None, "Eileen Collins", "album/both.jpg")
    assert unknown["candidates"][0].keys() >= {"person", "score"}


def test_forget_erases_one_face_only_of_its_owner(cli, gallery):
    (face_id,) = [line["face_id"] for line in cli("enroll", "people.db", "Grace", STRANGER, "--json").lines]
    assert cli("forget", "people.db", "Eileen", "--face-id", face_id).refused("no face of Eileen")
    assert cli("forget", "people.db", "Grace", "--face-id", face_id).code == 0
    assert [line["photo"] for line in cli("people", "people.db", "--faces", "--json").lines] == [
        str(COLLINS),
        str(HOPPER),
    ]


def test_enrol_from_a_table_whose_paths_are_relative_to_it(cli):
    saved(head(HOPPER), "box/scans/1.jpg")
    Path("box/list.csv").write_text(
        "Box 4\n\nPerson;Shelf;Photo;Description\nHopper, G.;2;scans\\1.jpg;cap\n;3;2.jpg\n"
    )
    ran = cli("enroll", "g.db", "--csv", "box/list.csv")
    (person,) = cli("people", "g.db", "--json").lines
    assert (ran.code, ran.err) == (0, "lineament: box/list.csv, line 5: no person\n")
    assert (person["person"], person["description"]) == ("Hopper, G.", "cap")


def test_enrolment_warns_of_a_poor_face(cli):
    saved(head(HOPPER).filter(ImageFilter.GaussianBlur(6)), "soft.png")
    assert cli("enroll", "g.db", "Grace", "soft.png", "--min-quality", 0.5).refused("soft.png", "blurred")
    assert "soft.png: enrolled, but poor: blurred" in cli("enroll", "g.db", "Grace", "soft.png").err


@pytest.mark.parametrize(
    "name", ["Zoë 李.jpg", "two\nlines\x1b[2J.jpg", "[bold]{0}%s#?.jpg", os.fsdecode(b"caf\xe9.jpg")]
)
def test_any_file_name_works_and_stays_text(cli, name):
    try:
        saved(head(HOPPER), Path("odd", name))
    except OSError:
        pytest.skip("this file system does not allow the name")
    assert cli("enroll", "why?#%20.db", "Grace", "odd").code == cli("embed", "odd", "-o", "a.npz").code == 0
    assert cli("identify", "why?#%20.db", "odd", "--json").json["photo"] == f"odd/{name}"
    assert np.load("a.npz")["paths"].tolist() == [f"odd/{name}"]
    assert all(line.isprintable() for line in cli("detect", "odd", "--draw", "drawn").out.splitlines())


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["verify", HOPPER], "two photos"),
        (["verify", HOPPER, HOPPER, "--fmr", "5"], "fraction"),
        (["verify", HOPPER, HOPPER, "--fmr", "nan"], "fraction"),
        (["verify", HOPPER, HOPPER, "--face", "all"], "choose a face"),
        (["verify", HOPPER, HOPPER, "--model", "vgg"], "vgg"),
        (["embed", HOPPER], "--output"),
        (["enroll", "g.db", HOPPER], "NAME PHOTO"),
        (["enroll", "g.db", " ", HOPPER], "empty"),
        (["detect", "."], "no photos"),
        (["recognise"], "recognise"),
    ],
)
def test_a_wrong_command_line_gets_one_line(cli, arguments, word):
    assert cli(*arguments).refused(word)


def test_help_loads_nothing_heavy():
    report = "import atexit, sys; atexit.register(lambda: print({'numpy', 'PIL', 'openvino'} & sys.modules.keys()))"
    assert in_new_process("--help", prelude=report).stdout.endswith("set()\n")


def test_no_command_opens_a_connection_or_starts_a_program(cli, tmp_path):
    # Telemetry would swallow an exception, so the hook stops the process. It also stays silent under CI=true.
    guard = """
import os, sys
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "os.fork", "os.posix_spawn"):
        os._exit(99)
sys.addaudithook(refuse)
"""
    env = {key: os.environ[key] for key in ("LINEAMENT_MODELS", "XDG_CACHE_HOME")} | {"HOME": str(tmp_path / "home")}
    os.mkdir("home")
    assert in_new_process(prelude=guard + "import socket; socket.getaddrinfo('127.0.0.1', 9)", env=env).returncode == 99
    for arguments in (
        ["demo"],
        ["models"],
        ["models", "download", "models"],
        ["verify", HOPPER, HOPPER],
        ["enroll", "g.db", "Grace", HOPPER],
        ["identify", "g.db", HOPPER],
        ["embed", HOPPER, "-o", "a.npz"],
    ):
        assert in_new_process(*arguments, prelude=guard, env=env).returncode == 0, arguments
    assert os.listdir("home") == []
