"""Inference and training on an NVIDIA GPU. The other tests of training also use one, where there is one."""

import csv
import os
import subprocess
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest
import torch
from scenes import COLLINS, HOPPER, command, retaken, saved

from lineament import Recognizer
from lineament.training.run_folder import RunFolder

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU, and a PyTorch with CUDA"),
    pytest.mark.filterwarnings("ignore::lineament.ResearchOnlyWarning"),
]


@pytest.fixture(scope="module")
def gpu_extra():
    if "onnxruntime-gpu" not in packages_distributions()["onnxruntime"]:
        pytest.skip("needs the gpu extra")


@pytest.fixture
def small(people):
    data = f"data.root={people}", "data.layout=folder", "data.aligned=true", "data.validation_share=0.25"
    return *data, "batch.people=8", "batch.photos=2", "machine.accelerator=cuda", "machine.log_every=20"


def curve(run, name):
    return [float(row[name]) for row in csv.DictReader(Path(run, "curves.csv").read_text().splitlines())]


@pytest.mark.parametrize("model", ["sface", "sface-lowres", "afrn", "builtin"])
def test_the_gpu_embeds_as_the_cpu_does(gpu_extra, people, model):
    crops = [*people.glob("*/0.png"), *(np.asarray(retaken(HOPPER).resize((side, side))) for side in (16, 28, 56))]
    on_cpu, on_gpu = (
        np.stack([recognizer.faces(crop, aligned=True)[0].embedding for crop in crops])
        for recognizer in (Recognizer(model, precision="float32"), Recognizer(model, device="cuda"))
    )
    assert (on_cpu * on_gpu).sum(axis=1).min() > 0.999


@pytest.mark.parametrize("model", ["sface", "builtin"])
def test_verify_and_its_explanation_run_on_the_gpu(gpu_extra, cli, model):
    again = saved(retaken(HOPPER), "again.png")
    assert cli("verify", HOPPER, again, "--model", model, "--device", "cuda").code == 0
    assert cli("verify", HOPPER, COLLINS, "--model", model, "--device", "cuda").code == 1
    result = Recognizer(model, device="cuda").verify(HOPPER, again, explain=True)
    assert np.sum(result.explanation.regions_a) + result.explanation.offset == pytest.approx(result.score, abs=0.02)


@pytest.mark.parametrize("optimiser", ["adamax", "adamw", "soap"])
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
def test_a_run_learns_and_resumes_in_each_precision(cli, small, precision, optimiser):
    line = "train", "afrn-small", *small, f"machine.precision={precision}", f"schedule.optimiser={optimiser}"
    line += "schedule.anneal=false", "schedule.weight_decay=0", "-o", "run"  # Adamax couples its decay
    assert cli(*line, "schedule.steps=20").code == 0
    resumed = cli(*line, "schedule.steps=400")
    assert (resumed.code, "resuming at step 20" in resumed.err, "died" in resumed.err) == (0, True, False)
    first, second, *_, last = curve("run", "loss")
    assert (second < first, last < first / 2, curve("run", "accuracy")[-1] > 0.9) == (True, True, True)


def test_a_resumed_run_ends_near_an_unbroken_one(cli, small):
    line = "train", "afrn-small", *small, "machine.precision=32-true", "schedule.optimiser=adamax"
    line += "schedule.anneal=false", "schedule.rates=[2e-4]"
    for run, steps in (("broken", 20), ("broken", 40), ("unbroken", 40), ("half", 20)):
        assert cli(*line, f"schedule.steps={steps}", "-o", run).code == 0
    broken, unbroken, half = (
        RunFolder(Path(run)).read_state()["state_dict"]["identity.centres"] for run in ("broken", "unbroken", "half")
    )
    assert (broken - unbroken).norm() < 0.1 * (unbroken - half).norm()  # cuDNN does not sum in a fixed order


def test_a_machine_without_a_gpu_resumes_and_exports_a_gpus_run(cli, small):
    line = "train", "afrn-small", *small, "schedule.anneal=false", "-o", "run"
    assert cli(*line, "schedule.steps=40").code == 0
    for arguments in ((*line, "schedule.steps=60", "machine.accelerator=cpu"), ("export", "run", "-o", "model")):
        ran = subprocess.run(command(*arguments), capture_output=True, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
        assert ran.returncode == 0, ran.stderr
    assert cli(*line, "schedule.steps=80").code == 0
    assert curve("run", "loss")[-1] < curve("run", "loss")[0] / 2
    assert Recognizer("model").faces(HOPPER)[0].embedding.shape == (128,)


def test_the_papers_resnet_learns(cli, small):
    brief = "model.alignment=five-point-140", "schedule.warm_up=20", "schedule.narrowing=60", "schedule.steps=200"
    assert cli("train", "afrn-paper", *small, *brief, "-o", "run").code == 0
    assert curve("run", "accuracy")[-1] > 0.9
