"""Runs and exports, on people that are blended and warped from the two public-domain portraits."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from old_calibrations import saved_version_1
from scenes import COLLINS, HOPPER, command, in_new_process, retaken, saved

from lineament import LineamentError, Recognizer
from lineament.jobs.job import Job
from lineament.nn.afrn.pooling import PairPooling
from lineament.training.afrn import learner
from lineament.training.afrn.networks import build_network
from lineament.training.batches import Draws
from lineament.training.methods import BUILT_IN_FOLDER, load_recipe
from lineament.training.run import train
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare

TINY = """
[data]
root = '{root}'
aligned = true
validation_share = 0.75
[model]
backbone = "sface"
tuned_stages = 0
alignment = "five-point-112"
attention_rank = 8
rank = 32
width = 32
dimensions = 16
[batch]
people = 4
photos = 2
[schedule]
rates = [4e-3]
steps = 12
[machine]
cache_features = true
log_every = 4
save_every = 4
"""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, people):
    path = tmp_path_factory.mktemp("recipes") / "tiny.toml"
    path.write_text(TINY.format(root=people))
    return str(path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny):
    train(load_recipe(tiny, ["schedule.steps=60"]), run := tmp_path_factory.mktemp("run"), Job())
    return run


def weights(run):
    return RunFolder(Path(run)).read_state()["state_dict"]


def curves(run):
    return list(csv.DictReader(Path(run, "curves.csv").read_text().splitlines()))


def agreement(run, model, crop):
    network = build_network(RunFolder(Path(run)).read_recipe().model)
    RunFolder(Path(run)).load_into(network)
    with torch.no_grad():
        expected = network.eval()(torch.tensor(crop[np.newaxis]))[0].numpy()
    (face,) = Recognizer(model, precision="float32").faces(crop, aligned=True)
    return face.embedding @ expected / np.linalg.norm(expected)


def test_a_run_learns_logs_its_curves_and_leaves_the_frozen_trunk_alone(finished, tiny):
    first, *_, last = curves(finished)
    assert float(last["loss"]) < float(first["loss"]) / 2
    assert float(last["accuracy"]) > 0.9
    assert float(last["unseen_rank_1"]) > 0.6  # 7 of 9 probes, where chance finds 3
    assert (finished / "curves.png").read_bytes().startswith(b"\x89PNG")
    trunk, trained = build_network(load_recipe(tiny).model).backbone.state_dict(), weights(finished)
    assert all(trained[f"network.backbone.{name}"].equal(tensor) for name, tensor in trunk.items())


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(cli, tiny):
    arguments = "train", tiny, "schedule.steps=200", "machine.save_every=100", "machine.log_every=50"
    with subprocess.Popen(command(*arguments, "schedule.steps=99999", "-o", "killed")) as process:
        while not os.path.exists("killed/last.ckpt") and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert "resuming at step 100" in cli(*arguments, "-o", "killed").err
    assert cli(*arguments, "-o", "unbroken").code == 0
    torch.testing.assert_close(weights("killed"), weights("unbroken"))
    assert [row["step"] for row in curves("killed")] == ["50", "100", "150", "200"]
    assert "already finished" in cli(*arguments, "-o", "killed").err
    assert cli(*arguments, "seed=1", "-o", "killed").refused("killed", "seed=0, not 1")


def slurm(tasks):
    ranks = dict.fromkeys(("SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID"), "0")
    return ranks | {"SLURM_NTASKS": str(tasks), "SLURM_JOB_NAME": "train"}


@pytest.mark.parametrize(("tasks", "override"), [(2, "machine.devices=4"), (1, "machine.nodes=2")])
def test_slurms_tasks_must_fit_the_recipe(cli, tiny, monkeypatch, tasks, override):
    for name, value in slurm(tasks).items():
        monkeypatch.setenv(name, value)
    assert cli("train", tiny, override, "machine.accelerator=cpu").refused(f"{tasks} task", "ntasks-per-node=")


def test_a_layer_whose_gradients_have_died_is_named_once(cli, tiny, monkeypatch):
    settings = "machine.log_every=2", "model.head=B"
    assert "died" not in cli("train", tiny, *settings, "-o", "sound").err
    attention = PairPooling.attention
    monkeypatch.setattr(PairPooling, "attention", lambda *given: 1e-12 * (found := attention(*given)) + found.detach())
    (warning,) = (line for line in cli("train", tiny, *settings, "-o", "run").err.splitlines() if "died" in line)
    assert "step 6, the gradients of head.pooling.attend_left" in warning


def test_a_layer_whose_weights_have_died_is_named(cli, tiny):
    settings = "machine.log_every=2", "schedule.optimiser=adamw", "schedule.rates=[1e-5]", "schedule.weight_decay=9e4"
    assert "the weights of head." in cli("train", tiny, *settings, "-o", "run").err


def test_model_c_learns_from_scratch_and_does_not_stop_before_k_has_narrowed(cli, people, recognizer):
    data = f"data.root={people}", "data.layout=folder", "data.aligned=true", "data.validation_share=0"
    brief = "batch.people=8", "batch.photos=2", "schedule.warm_up=10", "schedule.narrowing=120", "schedule.steps=400"
    goal = "schedule.stop_at_accuracy=0.9", "machine.log_every=20"
    assert cli("train", "afrn-small", *data, *brief, *goal, "-o", "run").code == 0
    last = curves("run")[-1]
    assert 120 <= int(last["step"]) < 400
    assert (float(last["accuracy"]) > 0.9, float(last["attention_entropy"]) > 0.5) == (True, True)
    assert cli("export", "run", "-o", "small").code == 0
    result = Recognizer("small", calibration=saved_version_1("small")).verify(HOPPER, COLLINS, explain=True)
    assert (np.shape(result.explanation.regions_a), len(result.explanation.attended_a)) == ((6, 6), 72)
    assert np.sum(result.explanation.regions_a) + result.explanation.offset == pytest.approx(result.score, abs=0.01)


def test_two_processes_share_each_batch_and_learn(tmp_path, tiny):
    line = command("train", tiny, "machine.devices=2", "machine.accelerator=cpu", "schedule.steps=40", "-o", tmp_path)
    # As one of Slurm's tasks, Lightning would train on one device and say nothing.
    ran = subprocess.run(line, capture_output=True, text=True, timeout=300, env=os.environ | slurm(tasks=1))
    assert ran.returncode == 0, ran.stderr
    assert "on 2 devices" in ran.stderr
    assert ran.stderr.count("step 40 of 40") == 1
    first, *_, last = curves(tmp_path)
    assert float(last["loss"]) < float(first["loss"]) / 2


def test_batches_are_balanced_and_split_among_processes(tiny):
    recipe, people = load_recipe(tiny, ["batch.photos=3"]), np.repeat(np.arange(7), [5, 1, 2, 9, 3, 3, 4])
    whole = [rows for rows, _ in islice(Draws(recipe, people), 30)]
    for rows in whole:
        counts = np.bincount(people[rows], minlength=7)
        assert sorted(counts) == [0, 0, 0, 3, 3, 3, 3]
        assert counts[1] == 0  # one photo makes no pair
        assert len(set(rows)) == 12 - (counts[2] > 0)
    halves = [next(iter(Draws(recipe, people, 20, rank, 2)))[0] for rank in (0, 1)]
    assert sorted(np.concatenate(halves)) == sorted(whole[20])


def test_nobody_is_both_trained_on_and_validated_on(tiny):
    splits = prepare(load_recipe(tiny, ["data.held_out_photos=0.25"]), Job())
    assert [len(faces) for faces in (splits.train, splits.held_out, splits.validation)] == [12, 4, 48]
    assert np.bincount(splits.validation.people).tolist() == [4] * 12
    assert len({*splits.train.ids, *splits.held_out.ids, *splits.validation.ids}) == 64


def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(cli, tiny, monkeypatch):
    factors, sound = iter([1.0] * 6 + [float("nan")]), learner.pairwise_loss
    monkeypatch.setattr(learner, "pairwise_loss", lambda *batch: next(factors) * sound(*batch))
    ran = cli("train", tiny, "-o", "run")
    assert ran.code == 2
    assert "NaN after step 6" in ran.err.splitlines()[-1]
    assert RunFolder(Path("run")).read_state()["global_step"] == 4
    assert all(tensor.isfinite().all() for tensor in weights("run").values())


def test_a_full_gpu_is_one_line_with_the_remedies(cli, tiny, monkeypatch):
    def exhausted(*batch):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(learner, "pairwise_loss", exhausted)
    ran = cli("train", tiny, "-o", "run")
    assert (ran.code, "Traceback" in ran.err) == (2, False)
    assert all(
        words in ran.err.splitlines()[-1] for words in ("run: the GPU's memory", "batch of 8", "machine.devices")
    )


def test_adamw_trains_in_mixed_precision(cli, tiny):
    settings = "schedule.optimiser=adamw", "machine.precision=bf16-mixed", "schedule.steps=1"
    assert cli("train", tiny, *settings, "-o", "run").code == 0
    assert np.isfinite(float(curves("run")[0]["loss"]))


def test_unreadable_photos_are_counted_and_mixed_precision_trains_from_crops(cli, tiny, people):
    shutil.copytree(people, "people")
    for person in (0, 1):
        Path(f"people/person {person}/broken.jpg").write_bytes(b"no photo")
    settings = "machine.cache_features=false", "machine.precision=bf16-mixed", "data.validation_photos=0"
    ran = cli("train", tiny, "data.root=people", "data.validation_share=0", "schedule.steps=1", *settings, "-o", "run")
    assert ran.code == 0
    assert "skipped 2 unusable photos" in ran.err
    assert "64 faces of 16 people" in ran.err
    assert np.isfinite(float(curves("run")[0]["loss"]))


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("batch.peple=3", ["unknown key batch.peple", "did you mean batch.people"]),
        ("batch.people=many", ["batch.people", "integer"]),
        ("batch.people=5", ["needs 5 people", "4 are left"]),
        ("model.top_pairs=9999", ["at most 2401"]),
        ("data.root=nowhere", ["nowhere", "a subfolder a person"]),
        ("machine.accelerator=cuda machine.devices=4", ["4 CUDA device"]),
        ("model.backbone=arcface-ir18 machine.cache_features=false model.weights={run}/last.ckpt", ["arcface-ir18"]),
        ("steps", ["section.key=value"]),
    ],
)
def test_a_bad_recipe_is_named_before_any_work(cli, tiny, finished, override, words):
    assert cli("train", tiny, "machine.cache=cache", *override.format(run=finished).split()).refused(*words)
    assert os.listdir() == []


@pytest.mark.parametrize("name", sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.toml")))
def test_a_built_in_recipe_needs_only_its_photos(name):
    assert load_recipe(name, ["data.root=photos"]).data.root == Path("photos").absolute()
    with pytest.raises(LineamentError, match=r"data\.root is not set"):
        load_recipe(name)


def test_a_missing_extra_is_named():
    ran = in_new_process("train", "afrn", prelude="import sys; sys.modules['torch'] = None")
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert ".[train]" in ran.stderr


def test_an_export_matches_pytorch_is_calibrated_and_serves_a_gallery(cli, finished, recognizer):
    assert cli("export", finished, "-o", "mine", "--half").code == 0
    assert agreement(finished, "mine", recognizer.faces(HOPPER)[0].crop) > 0.999
    assert sum(path.stat().st_size for path in Path("mine").iterdir()) < 1_000_000  # SFace itself is not copied
    assert json.loads(Path("mine/calibration.json").read_text())["people"] == 12
    assert not any(os.fsencode(sys.prefix) in path.read_bytes() for path in Path("mine").iterdir())
    assert cli("export", finished, "-o", "mine").refused("mine", "already exists")

    assert cli("enroll", "people.db", "Grace", HOPPER, "--model", "mine").code == 0
    (found,) = cli("identify", "people.db", HOPPER, "--json").lines
    assert (found["calibrated"], found["candidates"][0]["score"]) == (True, pytest.approx(1, abs=1e-3))
    assert cli("identify", "people.db", HOPPER, "--model", "sface").refused("people.db", "embedding space")

    card = json.loads(Path("mine/card.json").read_text())
    assert (card["lineament_model"], json.loads((finished / "recipe.json").read_text())["lineament_run"]) == (1, 6)
    Path("mine/head.onnx").write_bytes(b"cut short")
    assert cli("verify", HOPPER, HOPPER, "--model", "mine").refused("head.onnx", "damaged")
    Path("mine/card.json").write_text(json.dumps(card | {"lineament_model": 6}))
    assert cli("verify", HOPPER, HOPPER, "--model", "mine").refused("card.json", "format 6")


def test_the_guides_recipe_goes_from_a_folder_to_a_model_that_explains(cli, people, recognizer):
    assert cli("train", "own-photos", f"data.root={people}", "data.aligned=true", "schedule.epochs=2").code == 0
    exported = cli("export", "runs/own-photos", "-o", "my-model")
    assert "4 validation people and a calibration needs 10" in exported.err
    assert agreement("runs/own-photos", "my-model", recognizer.faces(HOPPER)[0].crop) > 0.999
    again = saved(retaken(HOPPER), "again.png")
    pair = "verify", HOPPER, again, "--model", "my-model"
    assert cli(*pair).refused("my-model", "no calibration")
    assert cli("calibrate", people, "--aligned", "--model", "my-model", "-o", "ours.json").code == 0
    result = cli(*pair, "--calibration", "ours.json", "--explain", "why.png", "--json").json
    why = result["explanation"]
    assert result["score"] > 0.8
    assert np.sum(why["regions_a"]) + why["offset"] == pytest.approx(result["score"], abs=0.01)


def test_the_papers_network_trains_from_photos_and_exports(cli):
    for photo in (HOPPER, COLLINS):
        for take in (1, 2):
            saved(retaken(photo, take), f"vgg/train/{photo.stem}/{take}.jpg")
    small = "batch.people=2", "batch.photos=2", "schedule.steps=1", "data.validation_share=0"
    assert cli("train", "afrn-paper", "data.root=vgg", *small, "-o", "run").code == 0
    assert cli("export", "run", "-o", "paper").code == 0
    result = Recognizer("paper", calibration=saved_version_1("paper")).verify(HOPPER, COLLINS, explain=True)
    why = result.explanation
    assert (why.crop_a.shape, np.shape(why.regions_a), len(why.attended_a)) == ((140, 140, 3), (9, 9), 442)
    assert np.sum(why.regions_b) + why.offset == pytest.approx(result.score, abs=0.01)
