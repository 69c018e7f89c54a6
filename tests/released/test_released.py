"""A program that follows the docs of the last release keeps working."""

import inspect
import shlex
from functools import reduce
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest
from scenes import COLLINS, HOPPER, couple, head, retaken, saved

import lineament
from lineament import Gallery

HERE = Path(__file__).parent


def lines_of(name):
    return (HERE / name).read_text().splitlines()[1:]


@pytest.fixture
def photos(cli):
    for take, name in enumerate(("a", "b", "ada1", "ada2", "login", "portrait", "scans/ada", "albums/ada")):
        saved(retaken(HOPPER, take % 3 + 1), f"{name}.jpg", comment=name)
    for name in ("portraits/Mary/1", "mary", "scans/mary"):
        saved(head(COLLINS), f"{name}.jpg", comment=name)
    for name in ("party", "group", "scans/both"):
        saved(couple(), f"{name}.jpg")


@pytest.mark.quick
def test_every_documented_name_is_there_with_its_parameters_in_order():
    with Gallery(":memory:") as gallery:
        parts = SimpleNamespace(browse=type(gallery.browse), correct=type(gallery.correct), jobs=type(gallery.jobs))
    for name, *wanted in map(str.split, lines_of("names.txt")):
        first, *rest = name.split(".")
        found = reduce(
            getattr,
            rest,
            parts if rest and first == "Gallery" and rest[0] in vars(parts) else getattr(lineament, first),
        )
        present = inspect.signature(found).parameters if wanted else ()
        assert [each for each in present if each in wanted] == wanted, name


def test_the_python_examples_run(photos, recognizer, capsys):
    first, rest = "\n".join(lines_of("examples.txt")).split("from lineament import Face, Recognizer")
    names = {"frame": cv2.imread("ada1.jpg"), "photo": "ada1.jpg", "paths": ["a.jpg", "party.jpg"]}
    exec(first, names)
    assert capsys.readouterr().out.startswith("same ")
    with Gallery("people.db", recognizer) as names["gallery"]:
        for number in range(12):  # the example corrects face 17
            names["gallery"].enroll("Someone", saved(head(COLLINS), f"{number}.jpg", comment=str(number)))
        exec(f"from lineament import Face, Recognizer{rest}", names)
        assert names["gallery"].browse.face(17).person == "Ada"
    assert (names["table"].match.sum(), [*map(len, names["found"])]) == (1, [1, 2])


def test_the_commands_run(photos, cli, people):
    Path("people").symlink_to(people)
    Path("portraits.csv").write_text("photo,person\nmary.jpg,Mary\n")
    rows = "ada.jpg,Ada,1921", "mary.jpg,Mary,1922", "both.jpg,Ada; Mary,1923"
    Path("names.csv").write_text("photo,people,date\n" + "".join(f"scans/{row}\n" for row in rows))
    for line in lines_of("commands.txt"):
        ran = cli(*shlex.split(line))
        assert (ran.code, bool(ran.out)) == (0, True), (line, ran.err)
    assert [path.name for path in Path("found").iterdir()] == ["both.jpg"]
