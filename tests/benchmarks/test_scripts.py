"""Every script in benchmarks/ runs to its end at a tiny size, and prints its last figure."""

import re
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image
from tiny_data import lay_out

FOLDER = Path(__file__).parents[2] / "benchmarks"
NUMBER = r"\d[\d.,]*"
# A script's arguments, and the start of a line near the end of what it prints.
RUNS = {
    "accounts": ("{lfw}", r"\| 110 people \| N"),
    "afrn_heads": ("{data} {work} ours/C/2", r"\| ours \| C \| .*N"),
    "album_pages": ("{data}", "lfw: N of N photos"),
    "album_scale": ("{work}", r"\| 20 \| N .* N / N / N"),
    "api_throughput": ("{lfw}", r"(/api/\S+: N% .* 2 of 2 answers the same\n){4}"),
    "beside_insightface": ("{data} {models}", r"\| `sface`, scorer \| N"),
    "calibration_left_out": ("{data} {work} sface print", r"\| print \| N"),
    "caption_ceiling": ("{data} cgfr", r"\| All 40 true attributes \| N"),
    "catalogue": ("{data} test", r"\| 1 to 6 times; a fifth .* \| N"),
    "cgfr_variants": ("{data} {work} same/full different/linear", r"\| frozen \| N"),
    "compare_models": ("{data} afrn", "  two strangers share N%"),
    "covered_attention": ("{data} {picture}", r"\| `builtin` \| N%"),
    "describe_speed": ("{lfw}", "the first search, .* takes N s"),
    "description_worth": ("{data} {work} {picture}", r"\| 12 \| N / N"),
    "detection": ("{data} --portraits 1 --pages 1", "1 pages of 4000 x 3000: N upright"),
    "full_descriptions": ("{data}", "The words lower the EER by"),
    "embed_speed": ("{lfw}", "(.* OpenCV .*: Nx.*\n.*\n.* scan against embed: Nx.*\n){5}Peak memory: N MB"),
    "erasure": ("{lfw} {work}", "SQLite: forget takes N s"),
    "family_prints": ("{data} {work}", r"\| Grouping: recall \| N%"),
    "family_queue": ("{data} {work} {source}", r"\| All, 2 \| N / N"),
    "gallery_scale": ("{work}", "grouping N, usual: .* precision N"),
    "ijbc_scale": ("", "Nx"),
    "life_weights": ("{data} {work}", r"\w+, SLOPE, SCALE = \[-?N"),
    "lowres_speed": ("{lfw}", "Crops of 20 px: N%"),
    "measure_builtin": ("{data}", r"\| A fifth covered \| N"),
    "measure_descriptions": ("{data} {work}", r"\| a stranger's \| N"),
    "measure_error_rates": ("{data} {work}", "Seven in eight damaged at random, Sharpness alone: N%"),
    "measure_lowres": ("{data} {work}", r"\| Scratched, 48 px \| no \| N"),
    "media": ("{data}", r"\| Pages \| Peak MB"),
    "odd_ones": ("{data}", r"\| `verify` of a pool of four: matches \| N%"),
    "page_scale": ("{work}", r"\| `#/people/1` \| N"),
    "queue_scale": ("{work}", r"\| Dated, ten people with 3,000 each \| N"),
    "review_queue": ("{data} test", r"\| Half of the faces poor, one named face each \| N"),
    "scorer_speed": ("{lfw}", r"\| `compare` of .* \| Nx"),
    "shortlist_scale": ("{work}", r"\| Ten times the faces \| Nx"),
    "small_faces_in_photos": ("{data}", r"\| 14 px, on a page \| N%"),
    "stage_limits": ("{lfw}", r"\| SFace \| N \| N \| Nx"),
    "start_up": ("{source}", "verify: N s"),
    "whole_life": ("{data} {work} {picture}", r"\| Adults \| .*N of N"),
}
# These have tests of their own below, but for the peers that other scripts use.
OTHERS = {"album_picture", "insightface_loop", "opencv_loop", "page_picture", "pgvector_scale", "ray_speed"}
WITH_WORDS = {
    "caption_ceiling",
    "cgfr_variants",
    "describe_speed",
    "description_worth",
    "full_descriptions",
    "measure_descriptions",
    "measure_lowres",
}


@pytest.fixture(scope="module")
def places(shared, tmp_path_factory):
    data, work = lay_out(tmp_path_factory.mktemp("data"), shared / "photos"), tmp_path_factory.mktemp("work")
    return {
        "data": data,
        "lfw": data / "lfw/lfw",
        "models": shared / "models",
        "picture": work / "picture.jpg",
        "source": FOLDER.parent / "src",
        "work": work,
    }


@pytest.fixture
def run(places, models, monkeypatch, capsys):
    """Runs a script in this process, which saves most of its time."""
    both = places["work"] / "models"
    if not both.exists():
        shutil.copytree(models, both)
        shutil.copytree(places["models"], both, dirs_exist_ok=True, copy_function=shutil.copyfile)
    monkeypatch.setenv("LINEAMENT_MODELS", str(both))
    monkeypatch.setenv("PYTHONPATH", str(places["source"]))
    monkeypatch.setenv("TINY", "1")
    monkeypatch.syspath_prepend(FOLDER)

    def call(script, arguments):
        monkeypatch.setattr(sys, "argv", [script, *(each.format(**places) for each in arguments.split())])
        runpy.run_path(str(FOLDER / f"{script}.py"), run_name="__main__")
        return capsys.readouterr().out

    return call


def need_chromium():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium on the PATH")


def need_insightface():
    if not find_spec("insightface"):
        pytest.skip("needs `pip install --no-deps insightface`")


def test_no_script_is_left_out():
    scripts = {path.stem for path in FOLDER.glob("*.py") if '__name__ == "__main__"' in path.read_text()}
    assert scripts == {*RUNS, *OTHERS}


@pytest.mark.parametrize("script", RUNS)
def test_a_script_prints_its_figures(script, run, request):
    if script in WITH_WORDS:
        request.getfixturevalue("text_model")
    if script in ("album_scale", "page_scale"):
        need_chromium()
    if script == "beside_insightface":
        need_insightface()
    arguments, line = RUNS[script]
    printed = run(script, arguments)
    assert re.search("^" + line.replace("N", NUMBER), printed, re.MULTILINE), printed


def test_the_resnet_that_wants_a_gpu_has_a_recipe_that_builds(run, places):
    script = runpy.run_path(str(FOLDER / "afrn_heads.py"))
    network = script["build_network"](script["recipe_for"]("resnet", "C", 0, places["data"], []).model)
    assert sum(weights.numel() for weights in network.parameters()) > 40e6


def test_buffalo_s_against_insightfaces_own_loop(run):
    need_insightface()
    assert re.search(rf"against InsightFace: {NUMBER}x", run("embed_speed", "{lfw} insightface"))


def test_the_error_rates_of_described_faces(run, text_model):
    assert re.search(rf"\| Shaken .* pairs\) \| {NUMBER}", run("measure_error_rates", "{data} {work} cgfr described"))


@pytest.mark.parametrize(("script", "height"), [("page_picture", 760), ("album_picture", 672)])
def test_the_pictures_of_the_docs(run, places, script, height):
    need_chromium()
    run(script, "{picture}")
    assert Image.open(places["picture"]).height == height


def test_postgresql_against_a_file(run, postgres):
    printed = run("pgvector_scale", f"{{work}} {postgres} 200")
    assert "enrolled people: exact search names" in printed
    assert "strangers: exact search names 0.0%" in printed


def test_ray_against_threads(run, places, isolated):
    ran = isolated([sys.executable, FOLDER / "ray_speed.py", places["lfw"]], places["work"])
    assert re.search(rf"250 px: {NUMBER} a second", ran.stdout)


def test_the_command_fits_a_whole_calibration_to_the_public_layout(cli, places):
    assert cli("calibrate", "--public", places["data"], "-o", "c.json").code == 0
    portraits, options = places["data"] / "mm-celeba-hq/image", ("--face", "central", "--calibration", "c.json")
    # These are of its test people, with four photos each.
    assert [cli("verify", portraits / "40.jpg", portraits / f"{n}.jpg", *options).code for n in (41, 44)] == [0, 1]
