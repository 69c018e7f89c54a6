"""`builtin`: a whole model in the package, which needs no other file."""

import json
import os

import cv2
import numpy as np
import pytest
import torch
from scenes import COLLINS, HOPPER, couple, head, retaken, saved

from lineament import Gallery, Recognizer
from lineament.degradations import covers, degrade
from lineament.faces.yunet import YuNet
from lineament.models.cards import RESEARCH_FOLDER, YUNET
from lineament.models.registry import encoder_card
from lineament.models.runtime import image_network
from lineament.nn.backbones.folded import folded
from lineament.nn.losses import covered_attention_loss
from lineament.training.checkpoints import pretrained_sface, pretrained_yunet, read_exported
from lineament.training.distillation.task import DistillationTask
from lineament.training.methods import load_recipe
from lineament.training.run_folder import RunFolder

FOLDER = RESEARCH_FOLDER / "builtin"


@pytest.fixture(scope="module")
def builtin(models):
    return Recognizer("builtin")


@pytest.fixture
def no_other_models(monkeypatch, tmp_path):
    monkeypatch.setenv("LINEAMENT_MODELS", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))


def test_it_does_the_main_job_with_no_file_from_elsewhere(cli, no_other_models):
    assert cli("verify", HOPPER, HOPPER).refused("cannot download", "--model builtin")
    again = saved(retaken(HOPPER), "again.png")
    result = cli("verify", HOPPER, again, "--model", "builtin", "--explain", "why.png", "--json").json
    assert (result["match"], result["calibrated"], os.path.exists("why.png")) == (True, True, True)
    assert cli("verify", HOPPER, COLLINS, "--model", "builtin", "--json").json["match"] is False
    assert cli("enroll", "g.db", "Grace", HOPPER, "--model", "builtin").code == 0
    assert cli("identify", "g.db", again, "--json").json["person"] == "Grace"


def test_the_demo_falls_back_on_it_and_says_so_in_one_line(cli, no_other_models):
    ran = cli("demo")
    (line,) = ran.err.splitlines()
    assert (ran.code, "--model builtin" in line, "research" in line) == (0, True, True)
    names = [line.split("  ")[1][3:] for line in ran.out.splitlines() if "  quality" in line]
    assert names[:3] == ["Grace Hopper", "Eileen Collins", "unknown"]
    assert "b.jpg --model builtin" in ran.out


def test_it_shares_sfaces_galleries_and_each_face_names_its_detector(builtin, gallery, tmp_path):
    with Gallery(tmp_path / "people.db", builtin) as shared:
        assert [found.person for found in shared.identify(couple())] == ["Grace", "Eileen"]
        shared.enroll("Grace", retaken(HOPPER))
        shared.enroll("Grace", builtin.faces(head(HOPPER))[0].crop, aligned=True)
    assert [face.detector for face in gallery.sightings()] == ["yunet", "yunet", "builtin-detector", None]


def test_it_takes_a_description(builtin, gallery, tmp_path, text_model):
    with Gallery(tmp_path / "people.db", builtin) as shared, pytest.warns(match="research"):
        (found,) = shared.identify(retaken(HOPPER), describe="an old woman with glasses and a hat")
    assert (found.person, "glasses" in found.words_used) == ("Grace", True)


def test_it_fits_in_twelve_megabytes_and_its_weights_are_its_own(models):
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 12e6
    assert not encoder_card("builtin").commercial_use
    for file, prefix, original, least in (
        ("trunk.onnx", "", folded(pretrained_sface()[0], 0), 0.1),
        ("detector.onnx", "network.", pretrained_yunet(), 0.005),
    ):
        ours = read_exported(FOLDER / file)
        kernels = [(name, weights) for name, weights in original.state_dict().items() if weights.ndim == 4]
        assert np.median([(ours[prefix + name] - weights).norm() / weights.norm() for name, weights in kernels]) > least


def test_on_real_faces_it_keeps_clean_ones_and_gains_on_small_ones(builtin, recognizer, shared):
    photos = sorted((shared / "photos/people").glob("*/*.jpg"))
    faces = [face for _, (face,) in recognizer.faces_of_each(photos, face="central")]
    enrolled, probes = np.array([face.embedding for face in faces[::4]]), faces[1::4] + faces[2::4]

    def lead(model, damage):
        """The mate's mean score above the best stranger's."""
        random, mates = np.random.default_rng(0), np.tile(np.eye(40, dtype=bool), (2, 1))
        found = model.faces_of_each([damage(face.crop, random) for face in probes], aligned=True)
        scores = np.array([face.embedding for _, (face,) in found]) @ enrolled.T
        return (scores[mates] - np.where(mates, -1, scores).max(axis=1)).mean()

    clean, small = (lambda crop, random: crop), degrade.preset("small-20")
    assert lead(builtin, clean) > 0.8 * lead(recognizer, clean)
    assert lead(builtin, small) > lead(recognizer, small) + 0.03


def test_the_loss_for_covered_blocks_against_a_plain_loop():
    torch.manual_seed(0)
    attention, covered = torch.rand(3, 4, 4), torch.rand(3, 4)
    expected = sum(
        attention[face, i, j] * (covered[face, i] + covered[face, j]) / 2 / attention[face].sum() / 3
        for face, i, j in np.ndindex(3, 4, 4)
    )
    torch.testing.assert_close(covered_attention_loss(attention, covered), expected)


def test_yunet_in_pytorch_gives_what_the_published_file_gives(models):
    picture = np.array(head(HOPPER, 128))
    network = image_network(YUNET, models / YUNET.file.name, side=128, threads=1, precision="float32")
    logits, boxes, landmarks = pretrained_yunet().requires_grad_(False).cells(torch.from_numpy(picture[None]))
    ours = torch.cat([logits.sigmoid(), boxes, landmarks.flatten(2)], 2)
    np.testing.assert_allclose(ours, network(picture[None]), atol=2e-3)
    assert YuNet(YUNET, lambda side: network, (128,))(picture, 0.8)


def test_both_recipes_train_and_export_one_folder_that_a_run_can_start_from(cli, people, tmp_path):
    for number, photo in enumerate([HOPPER, COLLINS] * 6):
        saved(retaken(photo, number // 2), f"portraits/{number // 2}/{number}.jpg")
    common = ["data.layout=folder", "data.more_folders=[]", "batch.people=4", "schedule.steps=2"]
    whole = [*common, "data.root=portraits", 'data.unlabelled_folders=["0"]', "data.validation_share=0.3"]
    assert "landmark_error" in cli("train", "builtin-detector", *whole, "-o", "finder").err
    assert cli("export", "finder", "-o", "alone").refused("finder", "model.detector")

    settings = [*common, f"data.root={people}", "data.aligned=true", "data.unlabelled_folders=[]"]
    ran = cli("train", "builtin", *settings, f"model.start_from={FOLDER}", "model.detector=finder", "-o", "run")
    assert "covered_rank_1" in ran.err
    assert cli("export", "run", "-o", "mine").code == 0
    assert json.loads((tmp_path / "mine/card.json").read_text())["lineament_model"] == 4
    (first,), (again,) = map(Recognizer("mine").faces, (HOPPER, retaken(HOPPER)))
    assert first.embedding @ again.embedding > 0.7
    ours, shipped = (read_exported(folder / "detector.onnx") for folder in (tmp_path / "mine", FOLDER))
    assert (
        max((ours[name] - weights).norm() / weights.norm() for name, weights in shipped.items() if weights.ndim == 4)
        > 0.01
    )

    continued = DistillationTask(
        load_recipe("builtin", [*settings, "model.start_from=mine"]), resumed=False
    ).network.eval()
    crops = torch.tensor(Recognizer().faces(HOPPER)[0].crop[None])
    loaded = continued(crops)
    RunFolder(tmp_path / "run").load_into(continued)
    torch.testing.assert_close(loaded, continued(crops), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("photo", [HOPPER, COLLINS])
@pytest.mark.parametrize("cover", [covers.mask, covers.sunglasses])
def test_attention_leaves_a_covered_part(builtin, photo, cover):
    crop = builtin.faces(photo)[0].crop
    hidden = cover(crop, np.random.default_rng(0))
    covered = torch.from_numpy(cv2.resize(hidden.opacity, (7, 7), interpolation=cv2.INTER_AREA)).view(1, -1)
    before, after = (
        covered_attention_loss(torch.from_numpy(builtin.engine.splitter(each).attention)[None], covered)
        for each in (crop, hidden.over(crop))
    )
    assert after < 0.7 * before
