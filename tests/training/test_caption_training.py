"""Runs, exports and `eval captions` of CGFR, on blended faces in MM-CelebA-HQ's layout."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from old_calibrations import saved_version_1
from published_layouts import random_model
from scenes import HOPPER

from lineament import LineamentError, Recognizer
from lineament.datasets.captions import read_attributes
from lineament.datasets.training_sets import read_training_set
from lineament.evaluation.captions import draw_captions, judge_captions
from lineament.jobs.job import Job
from lineament.models import describer_card
from lineament.models.describer import Describer
from lineament.training.captions.networks import build_caption_network
from lineament.training.captions.task import CaptionTask
from lineament.training.methods import load_recipe
from lineament.training.run import train
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare

pytestmark = pytest.mark.filterwarnings("ignore::lineament.ResearchOnlyWarning")

SPLITS = ["train"] * 4 + ["validation"] * 2 + ["test"] * 3
ATTRIBUTES = ["Male", *(f"Other_{number}" for number in range(39))]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "person", "photo", "again", *map(str, range(30))]


@pytest.fixture(scope="module")
def root(tmp_path_factory, people):
    """Each caption names its person and its photo. The lists' numbers differ, as in the real set."""
    root = tmp_path_factory.mktemp("celeba")
    for folder in ("image", "text"):
        (root / folder).mkdir()
    lists = {
        "CelebA-HQ-to-CelebA-mapping.txt": ["idx orig_idx orig_file"],
        "identity_CelebA.txt": [],
        "list_attr_celeba.txt": ["27", " ".join(ATTRIBUTES)],
        "splits.csv": ["person,split", *(f"{person},{split}" for person, split in enumerate(SPLITS))],
    }
    for index in range(3 * len(SPLITS)):
        person, original = index % len(SPLITS), f"{900 - index:06}.jpg"
        shutil.copy(people / f"person {person}" / f"{index // len(SPLITS)}.png", root / "image" / f"{index}.jpg")
        (root / "text" / f"{index}.txt").write_text(
            f"Person {person} photo {index}\n\nPerson {person} again photo {index}\n"
        )
        lists["CelebA-HQ-to-CelebA-mapping.txt"].append(f"{index} {899 - index} {original}")
        lists["identity_CelebA.txt"].append(f"{original} {person}")
        lists["list_attr_celeba.txt"].append(f"{original}  {1 if index % 2 else -1}" + " -1" * 39)
    for name, lines in lists.items():
        (root / name).write_text("\n".join(lines) + "\n")
    return root


@pytest.fixture(scope="module")
def small(tmp_path_factory, root):
    """Overrides that shrink the paper's recipe, and its BERT."""
    bert = tmp_path_factory.mktemp("bert")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS), **sizes)).save_pretrained(bert)
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)}).save_pretrained(bert)
    data = f"data.root={root}", "data.aligned=true", "data.copies=2", 'data.degrade=["small-40"]'
    data += "data.classes=people", "model.local_channels=16"
    return [*data, f"model.text={bert}", "batch.people=4", "phase1.steps=80", "phase2.steps=80", "machine.log_every=20"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small):
    train(load_recipe("cgfr-paper", small), run := tmp_path_factory.mktemp("run"), Job())
    return run


def test_both_phases_learn_and_the_text_encoders_weights_change(finished, small):
    rows = list(csv.DictReader((finished / "curves.csv").read_text().splitlines()))
    assert float(rows[3]["damsm"]) < float(rows[0]["damsm"]) / 2  # CMPC stays at chance in so short a run
    assert float(rows[7]["identity"]) < float(rows[4]["identity"]) / 2
    assert [bool(row["caption_eer"]) for row in rows] == [False, False, False, True] * 2
    before = build_caption_network(load_recipe("cgfr-paper", small).model)[0].text.encoder.state_dict()
    after = RunFolder(finished).read_state()["state_dict"]
    moves = {name: (after[f"network.text.encoder.{name}"] - weights).abs().max() for name, weights in before.items()}
    # A softmax cancels the keys' bias.
    unchanged = [name for name, move in moves.items() if move < 1e-4 and not name.endswith("key.bias")]
    assert unchanged == ["pooler.dense.weight", "pooler.dense.bias"]  # which CGFR does not use


def test_words_act_through_cfam_with_no_shortcut_and_its_attention_stays_alive(finished):
    state = RunFolder(finished).read_state()
    assert state["curves"][-1]["word_effect"] > 1e-3  # one less a cosine, so a move of 4%; these faces need no words
    for name in ("query", "key"):
        assert state["state_dict"][f"network.fusion.word.cross_attention.{name}.weight"].std() > 0.05


def test_the_authors_conditioning_is_warned_of_and_a_run_of_format_2_still_has_it(cli, small):
    brief = (
        "phase1.steps=0",
        "phase2.steps=150",
        "model.conditioned=false",
        "machine.log_every=5",
        "data.classes=photos",
    )
    ran = cli("train", "cgfr-paper", *small, *brief, "phase2.fusion_rate=3e-3", "-o", "run")
    assert "12 faces of 12 people" in ran.err
    assert "fusion.word.cross_attention.query.weight" in "".join(
        line for line in ran.err.splitlines() if "died" in line
    )
    stored = json.loads(Path("run/recipe.json").read_text())
    del stored["recipe"]["model"]["conditioned"]
    Path("run/recipe.json").write_text(json.dumps(stored | {"lineament_run": 2}))
    run = RunFolder(Path("run"))
    assert not run.read_recipe().model.conditioned
    run.load_into(build_caption_network(run.read_recipe().model)[0])


def test_the_describer_trains_as_a_recipe_and_exports_what_the_package_holds(cli, root, text_model, monkeypatch):
    steps = "steps.reader=60", "steps.by_embedding=40", "steps.stored=20", "steps.by_crop=20", "machine.log_every=20"
    data = f"data.root={root}", "data.aligned=true", "data.texts=60", "batch.people=4"
    assert cli("train", "describer", *data, *steps, "-o", "run").code == 0
    rows = RunFolder(Path("run")).read_state()["curves"]
    assert rows[2]["marks"] < 0.75 * rows[0]["marks"]
    assert rows[-1]["unseen_traits"] < 0.3  # from log 2
    assert "in the place of" in cli("export", "run", "-o", "mine", "--half").err
    assert sorted(os.listdir("mine")) == sorted(os.listdir(describer_card.CARD_PATH.parent))
    monkeypatch.setattr(describer_card, "CARD_PATH", Path("mine/describer.json").absolute())
    describer = Describer(threads=1)
    assert describer.card.file.folder.name == "mine"
    assert describer.marks(["an old man"])[0][1].shape == (5, 2 * len(describer.card.traits) + 2)
    assert describer.card.shares[0] == pytest.approx(0.5, abs=0.1)  # male


def test_a_finished_run_can_be_lengthened_but_not_changed(cli, finished, small):
    shutil.copytree(finished, "run")
    assert "resuming at step 160" in cli("train", "cgfr-paper", *small, "phase2.steps=82", "-o", "run").err
    assert cli("train", "cgfr-paper", *small, "model.fusion=word", "-o", "run").refused("model.fusion=full")
    assert cli("train", "afrn", small[0], "-o", "run").refused("method=cgfr")


def test_mixed_precision_trains_both_phases(cli, small):
    brief = "phase1.steps=1", "phase2.steps=1", "phase2.joint=0.5", "machine.precision=bf16-mixed"
    assert cli("train", "cgfr-paper", *small, *brief, "-o", "run").code == 0
    assert {"damsm", "identity"} <= RunFolder(Path("run")).read_state()["curves"][-1].keys()


def test_each_face_in_a_batch_comes_with_a_caption_of_its_own_photo(small):
    recipe = load_recipe("cgfr-paper", small)
    task, splits = CaptionTask(recipe), prepare(recipe, Job())
    task.learner(people=4, steps_per_epoch=1)
    inputs, random, heard = task.load(splits, Job())[0], np.random.default_rng(0), set()
    for _ in range(10):
        rows = random.permutation(len(splits.train))
        *_, ids, mask, people = inputs[rows, random.random(len(rows))]
        for row, own, length, person in zip(rows, ids, mask.sum(dim=1).int(), people, strict=True):
            words, photo = tuple(WORDS[number] for number in own[1 : length - 1]), splits.train.photos[row]
            assert (words[1], words[-1], person) == (photo.person, Path(photo.path).stem, splits.train.people[row])
            heard.add(words)
    assert len(heard) == 2 * len(splits.train)


def test_an_export_verifies_and_is_judged_beside_its_controls(cli, finished, root):
    exported = cli("export", finished, "-o", "mine")
    assert (exported.code, "cosine of 1.0000" in exported.err, "uncalibrated" in exported.err) == (0, True, True)
    assert json.loads(Path("mine/card.json").read_text())["lineament_model"] == 2
    # One photo on both sides: against another face, the words' move may be at right angles, and leave the score alone.
    pair = "verify", HOPPER, HOPPER, "--model", "mine", "--calibration", saved_version_1("mine"), "--json"
    same, other = (cli(*pair, "--describe-a", "person 1", "--describe-b", each).json for each in ("person 1", "photo"))
    assert same["descriptions_used"]
    assert same["score"] == pytest.approx(1, abs=1e-5)
    assert other["score"] < 0.999

    arguments = "eval", "captions", root, "--model", "mine", "--aligned", "--degrade", "small-28"
    report = cli(*arguments, "--json").json
    assert (report["people"], report["photos"], report["same_photo"], report["tar_at_far"]["0.001"]) == (
        3,
        9,
        False,
        None,
    )
    assert list(report["controls"]) == ["frozen_encoder", "constant_caption", "shuffled_captions", "captions_alone"]
    assert report["eer_gain"] == pytest.approx(report["controls"]["constant_caption"]["eer"] - report["eer"])
    assert report["eer_gain_interval"][0] <= report["eer_gain"] <= report["eer_gain_interval"][1]
    assert report["controls"]["frozen_encoder"]["auc"] > 0.6
    assert "SAME-PHOTO PROTOCOL" in cli(*arguments, "--same-photo", "--control", "mine").out
    assert cli("eval", "captions", root, "--model", "sface").refused("sface", "takes no captions")


def test_the_baseline_trains_on_an_ir18_with_adafaces_loss_and_exports(cli, small):
    torch.save(random_model("adaface", 18, np.zeros((1, 112, 112, 3), np.uint8))[0], "ir18.pt")
    face = "model.face=adaface-ir18", "model.weights=ir18.pt", "data.copies=1", "data.photos_per_person=1"
    text = "model.text=bilstm", "model.fusion=linear", "model.tokens=6", "phase1.steps=1", "phase2.steps=1"
    assert cli("train", "cgfr-paper", *small, *face, *text, "data.validation_photos=2", "-o", "run").code == 0
    assert "identity.norm_statistics" in RunFolder(Path("run")).read_state()["state_dict"]
    assert "agrees with PyTorch" in cli("export", "run", "-o", "baseline").err


def test_a_second_phase_starts_from_another_runs_first_and_reads_a_frozen_berts_cache(finished, small, tmp_path):
    keys = f"model.start_from={finished}", "phase1.steps=0", "phase2.text_rate=0", "phase2.steps=3", "model.fusion=word"
    train(recipe := load_recipe("cgfr-paper", [*small, *keys]), tmp_path, Job())
    first, second = (RunFolder(run).read_state()["state_dict"] for run in (finished, tmp_path))
    moves = {name: (second[name] - first[name]).abs().max() for name in second if name.startswith("network.text.")}
    assert all(move == 0 if ".encoder." in name else 1e-5 < move < 1e-3 for name, move in moves.items())

    heard = []
    for each in (recipe, load_recipe("cgfr-paper", [*small, keys[0]])):
        task = CaptionTask(each)
        task.learner(people=4, steps_per_epoch=1)
        _, _, tokens, mask, _ = task.load(prepare(each, Job()), Job())[0][np.arange(4), np.linspace(0, 0.9, 4)]
        heard.append((tokens.is_floating_point(), task.network.eval().text(tokens, mask > 0).words))
    assert [is_cached for is_cached, _ in heard] == [True, False]
    torch.testing.assert_close(heard[0][1], heard[1][1], atol=5e-3, rtol=0)  # the cache holds float16


def test_the_classifier_takes_its_whole_step_however_the_rest_is_clipped(small):
    learner = CaptionTask(load_recipe("cgfr-paper", small)).learner(people=4, steps_per_epoch=1)
    fusion, classes = learner.network.fusion.aggregate.weight, learner.identity.classes
    fusion.grad, classes.grad = torch.ones_like(fusion), torch.ones_like(classes)
    learner.configure_gradient_clipping(torch.optim.Adam([{"params": [fusion]}, {"params": [classes]}]))
    assert (fusion.grad.norm().item(), classes.grad.min().item()) == pytest.approx((1, 1), rel=1e-2)


def test_a_model_on_buffalo_s_exports_without_its_weights(cli, small, shared, monkeypatch):
    monkeypatch.setenv("LINEAMENT_MODELS", str(shared / "models"))
    assert cli("train", "cgfr-paper", *small, "model.face=buffalo-s", "phase1.steps=1", "phase2.steps=1").code == 0
    assert "cosine of 1.0000" in cli("export", "runs/cgfr-paper", "-o", "mine").err
    assert sorted(os.listdir("mine")) == ["card.json", "fusion.onnx", "tokenizer.json"]
    (face,) = Recognizer("buffalo-s", precision="bfloat16").faces(HOPPER)  # CGFR does not quantise it
    seen = Recognizer("mine").engine.fuser.see(face.crop)
    assert seen.local.shape == (256, 14, 14)
    assert seen.embedding @ face.embedding / np.linalg.norm(seen.embedding) > 0.999


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("model.text=bilstm", ["fusion linear"]),
        ("model.face=arcface-ir18", ["needs weights"]),
        ("model.text=.", ["cannot load this text encoder"]),
        ('data.degrade=["tiny"]', ["tiny", "small-N"]),
        ("phase2.step=3", ["did you mean phase2.steps"]),
    ],
)
def test_a_bad_recipe_is_named(cli, small, override, words):
    assert cli("train", "cgfr-paper", *small, override).refused(*words)


def test_captions_and_attributes_follow_their_photos_and_a_gap_is_named(root, tmp_path):
    shutil.copytree(root, tmp_path / "set")
    photos = read_training_set("celeba", tmp_path / "set").photos
    assert read_attributes(tmp_path / "set", photos) == [{"Male"} if index % 2 else set() for index in range(27)]
    for drawn in draw_captions(photos, seed=0):
        assert all(text.endswith(f"photo {Path(drawn.photo.path).stem}") for text in drawn.own)
        assert all(text.split()[1] != drawn.photo.person for text in drawn.shuffled)
    (tmp_path / "set/text/4.txt").unlink()
    with pytest.raises(LineamentError, match=r"4\.txt: missing"):
        draw_captions(photos, seed=0)


@pytest.mark.parametrize("same_photo", [False, True])
def test_the_protocols_count_the_pairs_and_searches_that_they_say(same_photo):
    random, people = np.random.default_rng(0), np.array([0, 1, 2, 0, 1, 0, 3, 3])
    embeddings = random.normal(size=(4, 5))[people, np.newaxis] + random.normal(size=(8, 2, 5))
    scores = [[embeddings[probe, 1] @ embeddings[kept, 0] for kept in range(8)] for probe in range(8)]
    classes = range(8) if same_photo else people
    pairs = [(scores[a][b], classes[a] == classes[b]) for a in range(8) for b in range(8) if same_photo or b < a]
    wins = [true > false for true, same in pairs if same for false, alike in pairs if not alike]
    gallery, probes = (range(8), range(8)) if same_photo else ([0, 1, 2, 6], [3, 4, 5, 7])
    hits = [classes[max(gallery, key=scores[probe].__getitem__)] == classes[probe] for probe in probes]
    figures = {figure.label: figure.estimate for figure in judge_captions(embeddings, people, same_photo=same_photo)}
    assert (figures["AUC"].value, figures["Rank-1"].value) == pytest.approx((np.mean(wins), np.mean(hits)))
