import numpy as np
import pytest
from PIL import Image
from scenes import COLLINS, HOPPER, head, in_new_process, retaken, saved

from lineament import Recognizer
from lineament.matching.explanation import pair_table
from lineament.models.registry import RESEARCH_FOLDER
from lineament.models.splitter import Split


@pytest.fixture(scope="module", params=["sface", "afrn", "builtin"])
def explainer(request, models):
    return Recognizer(request.param)


def test_the_pair_table_follows_a_plain_loop():
    random = np.random.default_rng(0)
    a, b = (Split(random.standard_normal((4, 6)), random.standard_normal(6)) for _ in "ab")
    whole_a, whole_b = (sum(split.regions) + split.bias for split in (a, b))
    lengths = np.linalg.norm(whole_a) * np.linalg.norm(whole_b)
    table, offset = pair_table(a, b)
    for i, j in np.ndindex(4, 4):
        with_biases = (a.regions[i] @ b.bias + b.regions[j] @ a.bias) / 4
        assert table[i, j] == pytest.approx((a.regions[i] @ b.regions[j] + with_biases) / lengths)
    assert offset == pytest.approx(a.bias @ b.bias / lengths)
    assert table.sum() + offset == pytest.approx(whole_a @ whole_b / lengths)


@pytest.mark.parametrize("other", [retaken(HOPPER), head(COLLINS), head(COLLINS, 50)], ids=["same", "other", "small"])
def test_each_grid_and_the_offset_sum_to_the_score(explainer, other):
    result = explainer.verify(HOPPER, other, explain=True)
    why = result.explanation
    assert result.score == explainer.verify(HOPPER, other).score
    for grid in (why.regions_a, why.regions_b):
        assert np.shape(grid) == (7, 7)
        assert np.sum(grid) + why.offset == pytest.approx(result.score, abs=0.01)
    assert len(why.attended_a) == len(why.attended_b) == {"sface": 0, "afrn": 162, "builtin": 147}[explainer.model]


def test_the_regions_hold_nearly_all_of_a_score(explainer):
    """A pair head's bias passes through each face's own gates, so two like faces share some of it."""
    same, other = (explainer.verify(HOPPER, each, explain=True).explanation for each in (retaken(HOPPER), COLLINS))
    assert abs(other.offset) < 0.1
    assert abs(same.offset) < (0.2 if same.attended_a else 0.1)


@pytest.mark.parametrize("photo", [HOPPER, COLLINS], ids=["hopper", "collins"])
def test_hiding_the_top_regions_costs_more_than_hiding_the_bottom_ones(explainer, photo):
    a, b = (explainer.faces(picture)[0] for picture in (photo, retaken(photo, 3)))
    order = np.argsort(explainer.verify(a, b, explain=True).explanation.regions_a, axis=None)

    def score_without(cells):
        hidden = np.kron(np.isin(np.arange(49), cells).reshape(7, 7), np.ones((16, 16), bool))
        return explainer.verify(np.where(hidden[..., None], np.uint8(128), a.crop), b, aligned=True).score

    assert score_without(order[-8:]) < score_without(order[:8]) - 0.1


@pytest.mark.parametrize("model", ["sface", "afrn"])
def test_the_command_draws_without_pytorch(tmp_path, model):
    again, picture = saved(retaken(HOPPER), tmp_path / "again.png"), tmp_path / "why.png"
    arguments = "verify", HOPPER, again, "--model", model, "--explain", picture, "--json"
    ran = in_new_process(*arguments, prelude="import sys; sys.modules.update(torch=None, onnx=None, matplotlib=None)")
    assert ran.returncode == 0, ran.stderr
    assert '"regions_b"' in ran.stdout
    red, _, blue = np.asarray(Image.open(picture), int)[:, 600:].T
    assert (blue - red > 60).sum() > 5000  # the regions that raised the score


def test_an_explanation_is_given_only_when_asked_and_never_replaces_a_photo(cli):
    photo = saved(head(HOPPER), "a.png")
    before = photo.read_bytes()
    assert "explanation" not in cli("verify", photo, HOPPER, "--json").json
    assert cli("verify", photo, HOPPER, "--explain", photo).refused("a.png", "left alone")
    assert cli("verify", photo, HOPPER, "--explain", "nowhere/why.png").refused("nowhere/why.png")
    assert photo.read_bytes() == before


def test_the_shipped_afrn_is_small_calibrated_and_marked_for_research(cli):
    assert sum(path.stat().st_size for path in (RESEARCH_FOLDER / "afrn").iterdir()) <= 8_000_000
    (card,) = (line for line in cli("models", "--json").lines if line["name"] == "afrn")
    assert (card["commercial_use"], card["calibrated"], card["status"]) == (False, True, "ready")
    assert any("Distilled" in departure for departure in card["departures"])
    assert cli("verify", HOPPER, COLLINS, "--model", "afrn", "--json").json["verdict"] == "different"
