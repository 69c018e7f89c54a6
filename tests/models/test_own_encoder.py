"""buffalo-s, and a model folder from a user's own ONNX file."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from scenes import COLLINS, HOPPER, retaken, saved

from lineament import Gallery, Recognizer
from lineament.evaluation.realised import realised_rates
from lineament.models.cards import SFACE
from lineament.models.other_encoders import BUFFALO_S

AS_SFACE = "--channels", "rgb", "--mean", 0, "--std", 1
AS_BUFFALO = "--channels", "rgb", "--mean", 127.5, "--std", 127.5


@pytest.fixture
def buffalo(shared, monkeypatch):
    monkeypatch.setenv("LINEAMENT_MODELS", str(shared / "models"))
    return shared / "models" / BUFFALO_S.file.name


def made(body, shape="1, 3, 112, 112", gives="1, 147"):
    text = f'<ir_version: 8, opset_import: ["" : 13]> net (float[{shape}] x) => (float[{gives}] y) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), "net.onnx")


POOLED = "p = AveragePool <kernel_shape = [16, 16], strides = [16, 16]> (x) f = Flatten(p) "


def test_buffalo_s_agrees_with_onnx_runtime_and_explains_its_scores(buffalo, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    recognizer, session = Recognizer("buffalo-s", precision="float32"), onnxruntime.InferenceSession(buffalo)
    (face,) = recognizer.faces(HOPPER)
    planes = (face.crop.transpose(2, 0, 1)[np.newaxis].astype(np.float32) - 127.5) / 127.5
    ((expected,),) = session.run(None, {session.get_inputs()[0].name: planes})
    assert face.embedding @ expected / np.linalg.norm(expected) > 0.9999
    result = recognizer.verify(face, retaken(HOPPER), explain=True)
    assert np.sum(result.explanation.regions_a) + result.explanation.offset == pytest.approx(result.score, abs=1e-4)
    assert (result.verdict, recognizer.verify(face, COLLINS).verdict) == ("same", "different")


def test_the_stated_rate_holds_for_buffalo_s(buffalo, shared):
    recognizer = Recognizer("buffalo-s")
    found = recognizer.faces_of_each(sorted(shared.glob("photos/people/*/*.jpg")), face="central")
    profiles = recognizer.engine.judge.profiles_of([face for _, (face,) in found])
    loose, usual = realised_rates(recognizer.engine.judge, np.arange(160) // 4, profiles, (1e-2, 1e-4))
    assert (2e-3 < loose.fmr.value < 2e-2, usual.false_matches <= 4, usual.true_match_rate.value > 0.92) == (True,) * 3


def test_an_exported_encoder_embeds_and_gives_no_verdict_until_it_is_calibrated(cli, models, people, recognizer):
    ran = cli("export", models / SFACE.file.name, *AS_SFACE, "-o", "mine")
    assert (ran.code, "calibrate" in ran.err, json.loads(Path("mine/card.json").read_text())["lineament_model"]) == (
        0,
        True,
        5,
    )
    assert (mine := Recognizer("mine")).faces(HOPPER)[0].embedding @ recognizer.faces(HOPPER)[0].embedding > 0.98
    assert mine.odd_ones(mine.faces(HOPPER) + mine.faces(COLLINS)) == []  # so that the page can still enrol
    assert cli("enroll", "g.db", "--folder", people, "--aligned", "--model", "mine").code == 0
    again = saved(retaken(HOPPER), "again.png")
    for command in (("verify", HOPPER, again), ("identify", "g.db", again), ("group", HOPPER), ("duplicates", "g.db")):
        assert cli(*command, "--model", "mine").refused("mine", "no calibration", "lineament calibrate")

    ran = cli("calibrate", "--gallery", "g.db", "-o", "mine.json", "--json")
    assert (ran.json["people"], ran.json["rates"], "too few to observe" in ran.err) == (16, [], True)
    pair = "verify", *sorted(people.glob("person 0/*"))[:2], "--aligned", "--model", "mine", "--json"
    usual, loose = (cli(*pair, "--calibration", "mine.json", "--fmr", fmr).json for fmr in (1e-4, 0.05))
    # These people are blends of two portraits, so no score tells them apart at the usual rate.
    assert (usual["verdict"], usual["extrapolated"], loose["match"]) == ("inconclusive", True, True)
    assert cli("verify", HOPPER, again, "--calibration", "mine.json").refused("mine.json", "fitted for the model mine")


def test_a_calibration_from_few_people_keeps_its_rate_on_others(cli, buffalo, shared):
    assert cli("export", buffalo, *AS_BUFFALO, "-o", "mine").code == 0
    Path("ours").mkdir()
    everyone = sorted((shared / "photos/people").iterdir())
    for person in everyone[:15]:
        os.symlink(person, f"ours/{person.name}")
    assert cli("calibrate", "ours", "--model", "mine", "--face", "central", "-o", "mine.json").code == 0
    recognizer = Recognizer("mine", calibration="mine.json")
    found = recognizer.faces_of_each([photo for person in everyone[15:] for photo in person.iterdir()], face="central")
    profiles = recognizer.engine.judge.profiles_of([face for _, (face,) in found])
    loose, usual = realised_rates(recognizer.engine.judge, np.arange(100) // 4, profiles, (1e-2, 1e-4))
    assert (loose.fmr.value < 2.5e-2, usual.false_matches <= 3, usual.true_match_rate.value > 0.9) == (True,) * 3


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ((POOLED + "y = Identity(f)", "1, 3, 224, 224", "1, 588"), "takes input of shape"),
        (("y = Relu(x)", "1, 3, 112, 112", "1, 3, 112, 112"), "not an encoder"),
        ((POOLED + "n = Neg(f) y = Sqrt(n)",), "NaN"),
        ((POOLED + "y = Sub(f, f)",), "zeros"),
        ((POOLED + "y = Identity(f)",), "faces apart"),
        (None, "not an ONNX model"),
    ],
)
def test_what_is_no_encoder_gets_one_line_and_leaves_no_folder(cli, graph, cause):
    made(*graph) if graph else Path("net.onnx").write_text("weights")
    assert cli("export", "net.onnx", *AS_SFACE, "-o", "mine").refused("net.onnx", cause)
    assert [name for name in os.listdir() if name != "net.onnx"] == []


@pytest.mark.parametrize("model", ["sface", "buffalo"])
def test_wrong_channels_and_scaling_are_caught(cli, models, request, model):
    right, wrong = (AS_SFACE, AS_BUFFALO) if model == "sface" else (AS_BUFFALO, AS_SFACE)
    export = "export", models / SFACE.file.name if model == "sface" else request.getfixturevalue(model), "-o", "mine"
    assert cli(*export, *wrong).refused("scaling looks wrong")
    assert cli(*export, *right, "--channels", "bgr").refused("faces in rgb", "--channels")
    assert cli(*export, *right, "--std", 0).refused("std")
    assert cli(*export, *right[2:]).refused("--channels")
    assert os.listdir() == []
    assert cli(*export, *right, "--channels", "bgr", "--no-check").code == 0


def test_calibrate_takes_a_gallerys_confirmed_names_and_says_when_they_are_too_few(cli, gallery, shared, recognizer):
    assert cli("calibrate", "--gallery", "people.db", "-o", "c.json").refused("people.db", "too few", "got 2")
    with Gallery("g.db", recognizer) as opened:
        list(opened.enroll_each([(one.parent.name, one) for one in shared.glob("photos/people/*/*")], face="central"))
        opened.scan(saved(retaken(HOPPER), "unnamed.png"))
    assert cli("calibrate", "--gallery", "g.db", "-o", "g.db").refused("g.db", "left alone")
    by_gallery = cli("calibrate", "--gallery", "g.db", "-o", "c.json", "--json").json
    by_folder = cli("calibrate", shared / "photos/people", "--face", "central", "--json").json
    assert (by_gallery["photos"], by_gallery["rates"][0]["false_matches"]) == (
        160,
        by_folder["rates"][0]["false_matches"],
    )
    assert cli("identify", "g.db", HOPPER, "--calibration", "c.json").code == 0


def test_calibrate_public_names_the_set_that_is_missing(cli):
    assert cli("calibrate", "--public", "data", "-o", "c.json").refused("mm-celeba-hq", "no such folder")
    assert cli("calibrate", "people", "--public", "data", "-o", "c.json").refused("one of")
