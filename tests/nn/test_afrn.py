"""The paper's formulas against plain loops."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lineament.faces.align import TEMPLATE, fit_afrn, transform
from lineament.nn.afrn.head import AfrnHead
from lineament.nn.afrn.local_head import LocalPairHead
from lineament.nn.afrn.pooling import AveragePooling, CoAttentionPooling, PairPooling, UnitaryPooling, attention_entropy
from lineament.nn.backbones.resnet import Bottleneck
from lineament.nn.linear_head import LinearHead
from lineament.nn.losses import CosFaceLoss, IdentityLoss, pairwise_loss, triplet_ratio_loss
from lineament.training.afrn.learner import narrowed_pairs
from lineament.training.afrn.networks import build_network
from lineament.training.methods import load_recipe
from lineament.training.schedules import learning_rate

BLOCKS, CHANNELS, ATTENTION_RANK, RANK = 9, 12, 10, 7
PAIRS = list(itertools.product(range(BLOCKS), repeat=2))
HEADS = {
    "A": lambda: AfrnHead(AveragePooling(), CHANNELS, 8, 5),
    "B": lambda: AfrnHead(PairPooling(CHANNELS, ATTENTION_RANK, RANK, None), RANK, 8, 5),
    "C": lambda: AfrnHead(PairPooling(CHANNELS, ATTENTION_RANK, RANK, 6, positions=BLOCKS), RANK, 8, 5),
    "unitary": lambda: AfrnHead(UnitaryPooling(CHANNELS, ATTENTION_RANK, RANK), RANK, 8, 5),
    "co-attention": lambda: AfrnHead(CoAttentionPooling(CHANNELS, ATTENTION_RANK, RANK), RANK, 8, 5),
    "linear": lambda: LinearHead(CHANNELS, BLOCKS, 5),
    "gated": lambda: AfrnHead(gated(PairPooling(CHANNELS, ATTENTION_RANK, RANK, 18, by_block=True)), RANK, 8, 5),
    "gated unitary": lambda: AfrnHead(gated(UnitaryPooling(CHANNELS, ATTENTION_RANK, RANK)), RANK, 8, 5),
    "local": lambda: local_head(2),
}


def gated(pooling):
    pooling.add_gates(BLOCKS, RANK)
    pooling.gates.data.normal_()
    return pooling


def local_head(partners):
    head = LocalPairHead(CHANNELS, BLOCKS, ATTENTION_RANK, RANK, partners, 5)
    head.value_right.data.normal_(), head.pair_logit.data.normal_()
    return head


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def blocks(seeded):
    return 2 * torch.randn(3, BLOCKS, CHANNELS)


def softmax(logits):
    total = sum(math.exp(logit) for logit in logits)
    return [math.exp(logit) / total for logit in logits]


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("top_pairs", "positions"), [(None, None), (1, None), (6, None), (6, BLOCKS), (81, None)])
@torch.no_grad()
def test_pair_pooling_follows_equations_1_to_7(blocks, top_pairs, positions, training):
    pooling = PairPooling(CHANNELS, ATTENTION_RANK, RANK, top_pairs, positions).train(training)
    shares, attention = pooling(blocks)
    for face, pooled, weights in zip(blocks, shares.sum(dim=1), attention, strict=True):
        f = face + pooling.positions if positions else face
        p = pooling.pair_logit.weight[0]
        logits = [p @ (pooling.attend_left(f[i]).relu() * pooling.attend_right(f[j]).relu()) for i, j in PAIRS]
        kept = sorted(zip(softmax(logits), PAIRS, strict=True), reverse=True)[:top_pairs]
        expected = sum(a * pooling.value_left(f[i]).relu() * pooling.value_right(f[j]).relu() for a, (i, j) in kept)
        torch.testing.assert_close(pooled, expected)
        assert set(map(tuple, weights.nonzero().tolist())) == {pair for _, pair in kept}


def kept_by_block(logit, partners):
    """Each block's best pairs, with their weights."""
    rows = (sorted(((logit(i, j), i, j) for j in range(BLOCKS)), reverse=True)[:partners] for i in range(BLOCKS))
    kept = [pair for row in rows for pair in row]
    return [(a, i, j) for a, (_, i, j) in zip(softmax([pair[0] for pair in kept]), kept, strict=True)]


@torch.no_grad()
def test_gates_and_selection_by_block_against_a_plain_loop(blocks):
    pooling = gated(PairPooling(CHANNELS, 64, RANK, 2 * BLOCKS, by_block=True))  # so wide that no logits tie at zero
    for f, pooled in zip(blocks, pooling(blocks).shares.sum(dim=1), strict=True):
        x, y, p = pooling.attend_left(f).relu(), pooling.attend_right(f).relu(), pooling.pair_logit.weight[0]
        left, right = pooling.gates * pooling.value_left(f).relu(), pooling.value_right(f).relu()
        kept = kept_by_block(lambda i, j, x=x, y=y, p=p: p @ (x[i] * y[j]), 2)
        torch.testing.assert_close(pooled, sum(a * left[i] * right[j] for a, i, j in kept))


@torch.no_grad()
def test_the_local_head_against_a_plain_loop():
    head, features = local_head(2).eval(), torch.randn(1, CHANNELS, 3, 3)
    f = head.norm(features)[0].flatten(1).T
    x, y = (head.attend_left(f) + head.attend_places[0]).relu(), (head.attend_right(f) + head.attend_places[1]).relu()
    left = head.value_left(f)
    kept = kept_by_block(lambda i, j: head.pair_logit @ (x[i] * y[j]), 2)
    pairs = (BLOCKS * a * (left[i] * (1 + left[j] @ head.value_right).relu()) @ head.projections[i] for a, i, j in kept)
    torch.testing.assert_close(head(features)[0], sum(pairs) + head.bias)


@torch.no_grad()
def test_a_local_head_of_full_rank_starts_as_the_linear_head_that_it_imitates():
    linear, features = LinearHead(CHANNELS, BLOCKS, 5), 3 * torch.randn(40, CHANNELS, 3, 3) + 1
    linear.norm.weight.normal_(), linear.norm.bias.normal_(), linear(features)
    head = LocalPairHead(CHANNELS, BLOCKS, ATTENTION_RANK, CHANNELS, 2, 5)
    head.imitate(linear.eval()), head.pair_logit.zero_()
    torch.testing.assert_close(head.eval()(features), linear(features), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", [lambda *sizes: PairPooling(*sizes, None), UnitaryPooling])
@torch.no_grad()
def test_a_pooling_that_starts_as_the_mean_is_near_it(kind):
    features, pooling = torch.randn(8, 36, 128).relu(), kind(128, 64, 128)

    def agreement():
        ours, mean = pooling(features).shares.sum(dim=1), features.mean(dim=1)
        return torch.cosine_similarity(ours - ours.mean(0), mean - mean.mean(0)).mean()

    assert abs(agreement()) < 0.2
    pooling.start_as_mean()
    assert agreement() > 0.9


@torch.no_grad()
def test_cosface_is_cross_entropy_of_scaled_cosines_less_a_margin():
    identity, embeddings, people = CosFaceLoss(5, 3, 16, 0.1), torch.randn(8, 5), [0, 1, 2, 0, 1, 2, 0, 1]
    cosines = np.array(
        [[torch.cosine_similarity(row, centre, dim=0) for centre in identity.centres] for row in embeddings]
    )
    chances = np.array([softmax(16 * (row - 0.1 * np.eye(3)[who])) for row, who in zip(cosines, people, strict=True)])
    loss, accuracy = identity(embeddings, torch.tensor(people))
    assert loss.item() == pytest.approx(-np.log(chances[range(8), people]).mean(), rel=1e-5)
    assert accuracy.item() == (cosines.argmax(axis=1) == people).mean()


def test_ties_keep_exactly_k_pairs_and_their_weights_are_not_renormalised():
    attention = PairPooling(CHANNELS, ATTENTION_RANK, RANK, 6).attention(torch.ones(1, BLOCKS, CHANNELS))
    assert attention.count_nonzero() == 6
    assert attention.sum().item() == pytest.approx(6 / 81)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("kind", [UnitaryPooling, CoAttentionPooling])
@torch.no_grad()
def test_attention_over_single_blocks_follows_its_formula(blocks, kind, training):
    pooling = kind(CHANNELS, ATTENTION_RANK, RANK).train(training)
    for face, pooled in zip(blocks, pooling(blocks).shares.sum(dim=1), strict=True):
        steering = softmax([pooling.query_logit(f).item() if kind is CoAttentionPooling else 0 for f in face])
        q = sum(b * f for b, f in zip(steering, face, strict=True))
        p = pooling.block_logit.weight[0]
        weights = softmax([p @ (pooling.attend_block(f).relu() * pooling.attend_query(q).relu()) for f in face])
        glimpse = sum(a * f for a, f in zip(weights, face, strict=True))
        torch.testing.assert_close(pooled, pooling.value_block(glimpse).relu() * pooling.value_query(q).relu())


def test_model_a_averages_the_blocks(blocks):
    torch.testing.assert_close(AveragePooling()(blocks).shares.sum(dim=1), sum(blocks.unbind(1)) / BLOCKS)


def test_gradient_passes_through_kept_pairs_and_reaches_dropped_logits_by_the_softmax(blocks):
    pooling = PairPooling(CHANNELS, ATTENTION_RANK, RANK, 2)
    seen = {}
    for name in ("attend_left", "value_left"):
        getattr(pooling, name).register_forward_hook(lambda _, __, output, name=name: seen.update({name: output}))
    shares, attention = pooling(blocks)
    to_logits, to_values = torch.autograd.grad(shares.sum(), [seen["attend_left"], seen["value_left"]])
    in_a_kept_pair = attention.any(dim=2)
    assert to_values.any(dim=2).equal(in_a_kept_pair)
    assert to_logits[~in_a_kept_pair].any(dim=1).all()


@pytest.mark.parametrize("name", HEADS)
def test_gradient_reaches_every_matrix_and_the_features(name):
    head, features = HEADS[name](), torch.randn(6, CHANNELS, 3, 3, requires_grad=True)
    (head(features) * torch.randn(6, 5)).sum().backward()
    assert features.grad.any()
    assert [key for key, weights in head.named_parameters() if weights.ndim > 1 and not weights.grad.any()] == []


@pytest.mark.parametrize("name", HEADS)
@torch.no_grad()
def test_a_heads_parts_sum_to_its_embedding(name):
    head, features = HEADS[name](), torch.randn(6, CHANNELS, 3, 3) + 1
    for _ in range(20):
        head(features)  # so that the batch norms are not the identity
    regions, bias, _ = head.eval().parts(features)
    assert regions.shape == (6, BLOCKS, 5)
    torch.testing.assert_close(regions.sum(dim=1) + bias, head(features), atol=1e-4, rtol=1e-4)


@given(st.lists(st.integers(0, 3), min_size=2, max_size=8), st.floats(0.1, 1), st.integers(0, 99))
def test_triplet_ratio_and_pairwise_losses_follow_their_formulas(people, margin, seed):
    embeddings = np.random.default_rng(seed).standard_normal((len(people), 4))
    units = [row / np.linalg.norm(row) for row in embeddings]
    ratios, squares = [], []
    for a, p in itertools.permutations(range(len(people)), 2):
        if people[a] == people[p]:
            near = math.dist(units[a], units[p])
            squares.append(near**2)
            others = (unit for unit, person in zip(units, people, strict=True) if person != people[a])
            ratios += [loss for unit in others if (loss := 1 - math.dist(units[a], unit) / (near + margin)) > 0]
    batch = torch.tensor(embeddings), torch.tensor(people)
    assert triplet_ratio_loss(*batch, margin).item() == pytest.approx(np.mean(ratios or [0]))
    assert pairwise_loss(*batch).item() == pytest.approx(np.mean(squares or [0]))


def test_equal_embeddings_give_a_finite_gradient():
    embeddings, people = torch.ones(4, 3, requires_grad=True), torch.tensor([0, 0, 1, 1])
    (triplet_ratio_loss(embeddings, people, 0.5) + pairwise_loss(embeddings, people)).backward()
    assert embeddings.grad.isfinite().all()


@torch.no_grad()
def test_identity_loss_is_cross_entropy_after_the_last_relu():
    identity, embeddings, people = IdentityLoss(5, 3), torch.randn(8, 5), [0, 1, 2, 0, 1, 2, 0, 1]
    chances = np.array([softmax(identity.classifier(row.relu())) for row in embeddings])
    loss, accuracy = identity(embeddings, torch.tensor(people))
    assert loss.item() == pytest.approx(-np.log(chances[range(8), people]).mean(), rel=1e-5)
    assert accuracy.item() == (chances.argmax(axis=1) == people).mean()


@given(st.floats(-math.pi, math.pi), st.floats(0.2, 9), st.floats(-500, 500))
def test_the_papers_alignment_places_eyes_and_mouth(angle, scale, shift):
    landmarks = scale * TEMPLATE @ [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]] + shift
    x, y = transform(landmarks, fit_afrn(landmarks))[[0, 1, 3, 4]].T
    assert [y[0], y[1], y[2:].mean(), x.mean()] == pytest.approx([42, 42, 91, 70])
    assert x[0] < x[1]


@torch.no_grad()
def test_the_papers_recipe_builds_the_papers_network_and_schedule():
    recipe = load_recipe("afrn-paper", ["data.root=."])
    network, crop = build_network(recipe.model).eval(), torch.randint(256, (1, 140, 140, 3), dtype=torch.uint8)
    features, shapes = crop.permute(0, 3, 1, 2).float(), []
    for stage in network.backbone:
        features = stage(features)
        shapes.append((len(stage), *features.shape[1:]))
    assert shapes[1:] == [(3, 256, 70, 70), (4, 512, 35, 35), (23, 1024, 18, 18), (3, 2048, 9, 9)]
    regions, _, attention = network.head.parts(features)
    assert (regions.shape, attention.count_nonzero()) == ((1, 81, 1024), 442)
    assert recipe.batch.size == 120
    rates = [learning_rate(recipe.schedule, 23_000 * epoch + 9000, 13 * 23_000) for epoch in range(13)]
    assert rates == [1e-3, 2e-3, 3e-3, *[4e-3] * 7, 1e-3, 1e-3, 2.5e-4]


def test_the_papers_recipe_starts_gently_however_short_its_epochs():
    recipe = load_recipe("afrn-paper", ["data.root=."])
    assert max(learning_rate(recipe.schedule, step, 130) for step in range(130)) <= 2e-4
    kept = [narrowed_pairs(recipe.model, step, recipe.schedule.narrowing) for step in (0, 999, 1999, 50_000)]
    assert kept == pytest.approx([6561, (6561 * 442) ** 0.5, 442, 442], rel=2e-3)


def test_the_gain_lifts_untrained_pairs_clear_of_the_batch_norms_epsilon():
    features, variances = torch.randn(32, 128, 4, 4).relu(), []
    for gain in (1, 100):
        head = AfrnHead(PairPooling(128, 128, 128, 17), 128, 128, 128, gain)
        norm = head.layers[2]
        norm.momentum = 1
        head(features)
        variances.append(norm.running_var.mean().item() / norm.eps)
    assert (variances[0] < 1, variances[1] > 100) == (True, True)


def test_the_entropy_of_attention_runs_from_one_pair_to_all_that_are_kept():
    for weights, expected in (([0.3, 0, 0, 0], 0), ([0.1, 0.1, 0, 0], 0.5), ([0.02] * 4, 1)):
        assert attention_entropy(torch.tensor(weights).view(1, 2, 2), kept=4).item() == pytest.approx(expected)


def test_recomputing_a_unit_gives_the_same_gradient_and_keeps_less():
    unit, features, kept, gradients = Bottleneck(16, 4, 1), torch.randn(2, 16, 6, 6), [], []
    torch.nn.init.ones_(unit.branch[-1].weight)
    for unit.recompute in (False, True):
        kept.append([])
        with torch.autograd.graph.saved_tensors_hooks(
            lambda saved: kept[-1].append(saved.numel()) or saved, lambda saved: saved
        ):
            loss = unit(features).square().sum()
        gradients.append(torch.autograd.grad(loss, unit.branch[0].weight)[0])
    torch.testing.assert_close(*gradients)
    assert sum(kept[1]) < 0.6 * sum(kept[0])
