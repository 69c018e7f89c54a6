import json

import numpy as np
import pytest
import torch
from PIL import Image
from scenes import COLLINS, HOPPER, head, page, retaken, saved

from lineament import Gallery, Recognizer
from lineament.degradations import damage, degrade
from lineament.models.cards import RESEARCH_FOLDER
from lineament.nn.backbones.folded import folded
from lineament.nn.losses import confidence_loss, gallery_loss
from lineament.training.checkpoints import pretrained_sface
from lineament.training.distillation.task import DistillationTask
from lineament.training.methods import load_recipe
from lineament.training.run_folder import RunFolder


@pytest.fixture(scope="module")
def lowres(models):
    return Recognizer("sface-lowres")


@pytest.fixture(scope="module")
def portraits(recognizer):
    return [recognizer.faces(photo)[0] for photo in (HOPPER, COLLINS)]


def tiny(face, side=20, seed=0):
    return degrade.small(face.crop, np.random.default_rng(seed), side=side)


def test_a_good_face_keeps_the_embedding_of_sface(lowres, portraits):
    np.testing.assert_array_equal(lowres.faces(COLLINS)[0].embedding, portraits[1].embedding)


@pytest.mark.parametrize(
    "harm",
    [
        lambda crop, random: degrade.small(crop, random, side=18),
        lambda crop, random: damage.halftone(crop, random, pitch=5),
        lambda crop, random: damage.resampled(damage.resampled(crop, 20, Image.Resampling.BOX), 112, 0),
    ],
    ids=["small", "halftone", "mosaic"],
)
def test_a_poor_face_lands_nearer_its_original(recognizer, lowres, portraits, harm):
    copies = [(harm(face.crop, np.random.default_rng(seed)), face) for face in portraits for seed in range(4)]
    before, after = (
        np.mean([model.verify(copy, face, aligned=True).score for copy, face in copies])
        for model in (recognizer, lowres)
    )
    assert after > before + 0.05


def test_a_batch_of_good_and_poor_faces_keeps_its_order(lowres, portraits):
    crops = [face.crop if seed % 3 else tiny(face, seed=seed) for seed in range(20) for face in portraits]
    together = [faces[0].embedding for _, faces in lowres.faces_of_each(crops, aligned=True)]
    np.testing.assert_allclose(together, [lowres.faces(crop, aligned=True)[0].embedding for crop in crops], atol=0.01)


def test_it_searches_a_gallery_of_sface_from_a_whole_photo(cli, gallery):
    saved(page((640, 480), (head(COLLINS, 50), (400, 90))), "far.png")
    ran = cli("identify", "people.db", "far.png", "--model", "sface-lowres", "--json")
    assert ran.json["candidates"][0]["person"] == "Eileen"
    assert ran.json["calibrated"]
    assert "sface-lowres" not in ran.err


def test_a_description_reorders_its_candidates(gallery, lowres, portraits, tmp_path, text_model):
    with Gallery(tmp_path / "people.db", lowres) as opened, pytest.warns(match="research only"):
        (found,) = opened.identify(tiny(portraits[0]), aligned=True, describe="an old woman with glasses")
    assert found.candidates[0].person == "Grace"
    assert abs(found.candidates[0].combined - found.candidates[0].score) > 0.002


def test_explanations_sum_to_the_score_whichever_trunk_embeds(portraits):
    lowres = Recognizer("sface-lowres", precision="float32")  # int8 rounds the score, and not its parts
    good, random = portraits[0].crop, np.random.default_rng(0)
    copies = [*(np.roll(good, shift, axis=1) for shift in range(0, 20, 2)), degrade.noisy(good, random, sigma=60)]
    crops = {lowres.engine.pipeline.encoder.share(crop): crop for crop in copies}
    assert {0, 1} < crops.keys()
    for crop in crops.values():
        result = lowres.verify(crop, tiny(portraits[1]), aligned=True, explain=True)
        for grid in (result.explanation.regions_a, result.explanation.regions_b):
            assert np.sum(grid) + result.explanation.offset == pytest.approx(result.score, abs=1e-4)


def test_poor_faces_under_the_default_model_mention_it_once(cli, gallery, portraits):
    for seed in range(3):
        saved(tiny(portraits[0], 16, seed), f"poor/{seed}.png")
    pair = ("poor/0.png", "poor/1.png")
    for command in (("identify", "people.db", "poor"), ("detect", "poor"), ("verify", *pair)):
        assert cli(*command, "--aligned").err.count("--model sface-lowres") == 1
    assert "sface-lowres" not in cli("identify", "people.db", saved(retaken(COLLINS), "good.png")).err


def test_its_own_weights_fit_in_eight_megabytes():
    assert sum(path.stat().st_size for path in (RESEARCH_FOLDER / "sface-lowres").iterdir()) < 8e6


def test_damage_is_repeatable_and_varied(portraits):
    copies = [damage.poor_photo(portraits[0].crop, np.random.default_rng(seed // 2)) for seed in range(120)]
    assert all(copy.shape == (112, 112, 3) and copy.dtype == np.uint8 for copy in copies)
    assert len({copy.tobytes() for copy in copies}) == 60


def test_the_folded_trunk_has_the_values_and_gradients_of_sface(models, portraits):
    trunk = pretrained_sface()[0].eval()
    results = []
    for network in (trunk, folded(trunk, halvings=0).train()):
        pixels = torch.tensor(portraits[0].crop).permute(2, 0, 1)[None].float().requires_grad_()
        features = network(pixels)
        results.append((features, *torch.autograd.grad(features.square().sum(), pixels)))
    for original, ours in zip(*results, strict=True):
        assert (original - ours).norm() < 1e-2 * original.norm()


def test_the_losses_against_plain_loops():
    torch.manual_seed(0)
    embeddings, teachers, people = torch.randn(4, 6), torch.randn(4, 6), torch.tensor([2, 0, 2, 1])
    templates = torch.nn.functional.normalize(torch.randn(3, 6))
    contrastive = confidence = 0
    for one, teacher, person in zip(embeddings, teachers, people, strict=True):
        odds = [(one @ template / one.norm() / 0.1).exp() for template in templates]
        contrastive -= (odds[person] / sum(odds)).log() / 4
        confidence += (one.norm() / teacher.norm() - one @ teacher / one.norm() / teacher.norm()) ** 2 / 4
    torch.testing.assert_close(gallery_loss(embeddings, templates, people, 0.1), contrastive)
    torch.testing.assert_close(confidence_loss(embeddings, teachers), confidence)


def test_a_run_resumes_exports_and_is_continued_from_its_model_folder(cli, people, recognizer, portraits, tmp_path):
    settings = [f"data.root={people}", "data.layout=folder", "data.more_folders=[]", "data.aligned=true"]
    settings += ["batch.people=4", "schedule.anneal=false", "schedule.rates=[1e-3]"]
    assert cli("train", "sface-lowres", *settings, "schedule.steps=2", "-o", "run").code == 0
    assert "resuming at step 2" in cli("train", "sface-lowres", *settings, "schedule.steps=3", "-o", "run").err
    assert cli("export", "run", "-o", "mine").code == 0
    assert json.loads((tmp_path / "mine/card.json").read_text())["lineament_model"] == 3
    assert "lowres" in (tmp_path / "run/recipe.json").read_text()

    mine, crop = Recognizer(tmp_path / "mine"), tiny(portraits[0])
    assert 0.5 < mine.faces(crop, aligned=True)[0].embedding @ recognizer.faces(crop, aligned=True)[0].embedding < 0.99
    continued = DistillationTask(
        load_recipe("sface-lowres", [*settings, "model.start_from=mine"]), resumed=False
    ).network
    loaded = {name: tensor.clone() for name, tensor in continued.state_dict().items()}
    RunFolder(tmp_path / "run").load_into(continued)
    torch.testing.assert_close(loaded, dict(continued.state_dict()))


def test_the_shipped_model_can_be_trained_on(models, tmp_path):
    settings = [f"data.root={tmp_path}", f"model.start_from={RESEARCH_FOLDER / 'sface-lowres'}"]
    shipped, fresh = (DistillationTask(load_recipe("sface-lowres", settings), resumed=flag) for flag in (False, True))
    pairs = zip(shipped.network.trunk.parameters(), fresh.network.trunk.parameters(), strict=True)
    assert {torch.equal(tuned, original) for tuned, original in pairs if tuned.requires_grad} == {False}
