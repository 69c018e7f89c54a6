"""CGFR's modules and losses, against the equations in plain loops."""

import math
from itertools import product

import pytest
import torch
from pytorch_lightning import Trainer
from torch.nn.functional import cosine_similarity, normalize

from lineament.nn.cgfr.cfam import Attention
from lineament.nn.cgfr.losses import AdaFaceLoss, ArcFaceLoss, CmpcLoss, contrastive_loss, damsm_loss
from lineament.nn.cgfr.text import BiLstm, Text, Tfrm
from lineament.training.captions.learner import AdamAndSgd, CaptionLearner
from lineament.training.captions.networks import build_caption_network
from lineament.training.methods import load_recipe

LENGTHS = (5, 2, 4, 3)
MASK = torch.arange(5) < torch.tensor(LENGTHS)[:, None]
PEOPLE = torch.tensor([0, 1, 0, 2])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def cross_entropy(logits, right):
    return math.log(sum(math.exp(logit) for logit in logits)) - float(logits[right])


def test_tfrm_takes_the_largest_of_three_convolutions_then_of_the_words():
    tfrm, tokens = Tfrm(6, None).requires_grad_(False), torch.randn(4, 5, 6)
    text = tfrm(tokens, MASK)
    for row, length in enumerate(LENGTHS):
        words = []
        for start in range(1, length):  # after [CLS]
            grams = [
                gram.bias + sum(gram.weight[..., n] @ tokens[row, start + n] for n in range(min(size, length - start)))
                for size, gram in enumerate(tfrm.grams, start=1)
            ]
            words.append(normalize(torch.stack(grams).relu().amax(dim=0), dim=0))
        torch.testing.assert_close(text.words[row, : length - 1], torch.stack(words))
        torch.testing.assert_close(text.caption[row], torch.stack(words).amax(dim=0))
        assert not text.words[row, length - 1 :].any()


def test_the_bilstm_is_pytorchs_own_on_each_caption_without_its_padding():
    ours, ids = BiLstm().eval(), torch.randint(50, (4, 5))
    theirs = torch.nn.LSTM(300, 128, bidirectional=True)
    backwards = {f"{name}_reverse": weights for name, weights in ours.encoder["backwards"].state_dict().items()}
    theirs.load_state_dict(ours.encoder["onwards"].state_dict() | backwards)
    text = ours(ids, MASK)
    for row, length in enumerate(LENGTHS):
        words, (final, _) = theirs(ours.encoder["words"](ids[row, :length]))
        torch.testing.assert_close(text.words[row, :length], normalize(words))
        torch.testing.assert_close(text.caption[row], final.flatten())


def test_attention_runs_over_the_sources_positions():
    attention, (asking, source) = Attention().requires_grad_(False), torch.randn(2, 1, 64, 8, 8)
    queries, keys, values = attention.query(asking)[0], attention.key(source)[0], attention.value(source)[0]
    places = list(product(range(8), repeat=2))
    weights = torch.tensor([queries[:, 2, 5] @ keys[:, y, x] / 32**0.5 for y, x in places]).softmax(dim=0)
    expected = sum(weight * values[:, y, x] for weight, (y, x) in zip(weights, places, strict=True))
    torch.testing.assert_close(attention(asking, source)[0, :, 2, 5], expected)


def test_damsm():
    regions, words = normalize(torch.randn(4, 7, 6), dim=2), normalize(torch.randn(4, 5, 6), dim=2) * MASK[..., None]
    images, captions = torch.randn(2, 4, 6)
    by_words, by_caption = torch.zeros(2, 4, 4)
    for i, j in product(range(4), repeat=2):
        own = words[j, : LENGTHS[j]]
        shares = torch.stack([(own @ region).softmax(dim=0) for region in regions[i]], dim=1)
        contexts = [(4 * row).softmax(dim=0) @ regions[i] for row in shares]
        fits = [cosine_similarity(word, context, dim=0) for word, context in zip(own, contexts, strict=True)]
        by_words[i, j] = 10 * math.log(sum(math.exp(5 * fit) for fit in fits))
        by_caption[i, j] = 10 * cosine_similarity(images[i], captions[j], dim=0)
        if i != j and PEOPLE[i] == PEOPLE[j]:
            by_words[i, j] = by_caption[i, j] = -math.inf
    tables = (by_words, by_words.T, by_caption, by_caption.T)
    expected = sum(cross_entropy(table[row], row) for table in tables for row in range(4)) / 4
    assert damsm_loss(regions, images, Text(words, captions, MASK), PEOPLE).item() == pytest.approx(expected, rel=1e-4)


def test_cmpc():
    loss, (images, captions), expected = CmpcLoss(6, 3).requires_grad_(False), 3 * torch.randn(2, 4, 6), 0
    for image, caption, person in zip(images, captions, PEOPLE, strict=True):
        for vector, onto in ((image, caption / caption.norm()), (caption, image / image.norm())):
            logits = [(vector @ onto) * onto @ column / column.norm() for column in loss.classes.T]
            expected += cross_entropy(logits, person) / 4
    assert loss(images, captions, PEOPLE).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kind", [ArcFaceLoss, AdaFaceLoss])
def test_margin_losses(kind):
    loss, embeddings, expected = kind(6, 3).requires_grad_(False).eval(), torch.randn(4, 6), 0
    embeddings[0] = embeddings[0] / 20 - loss.classes[PEOPLE[0]]  # nearly opposite its centre
    norms = torch.tensor([20.0, 120, -900, 900])
    for embedding, norm, person in zip(embeddings, norms, PEOPLE, strict=True):
        cosines = [cosine_similarity(embedding, centre, dim=0).item() for centre in loss.classes]
        angle, quality = math.acos(cosines[person]), min(max(0.333 * (norm.item() - 20) / 100, -1), 1)
        if kind is ArcFaceLoss:
            cosines[person] = math.cos(angle + 0.5) if angle < math.pi - 0.5 else math.cos(angle) - 0.2397
            entropy = cross_entropy([30 * cosine for cosine in cosines], person)
            expected += (1 - math.exp(-entropy)) ** 2 * entropy / 4
        else:
            cosines[person] = math.cos(angle - 0.4 * quality) - (0.4 * quality + 0.4)
            expected += cross_entropy([64 * cosine for cosine in cosines], person) / 4
    assert loss(embeddings, norms, PEOPLE)[0].item() == pytest.approx(expected, rel=1e-3)


def test_the_contrastive_loss_weighs_each_true_pair_against_all_strangers():
    embeddings = torch.randn(4, 6)
    scores = {pair: 12 * cosine_similarity(*embeddings[list(pair)], dim=0) for pair in product(range(4), repeat=2)}
    strangers = sum(math.exp(score) for (a, b), score in scores.items() if PEOPLE[a] != PEOPLE[b]) / 4
    expected = math.log(1 + strangers / math.exp(scores[0, 2]))
    assert contrastive_loss(embeddings, PEOPLE).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("fusion", "width"),
    [
        ("linear", 768),
        ("word-no-norm", 1024),
        ("word-no-sa", 1024),
        ("word", 1024),
        ("word-caption", 1088),
        ("full", 768),
    ],
)
def test_each_variant_has_the_papers_width_hears_the_words_and_ignores_padding(fusion, width):
    recipe = load_recipe("cgfr-ablation", ["data.root=.", f"model.fusion={fusion}"])
    network = build_caption_network(recipe.model)[0].eval()
    local, face, tokens = torch.randn(4, 512, 14, 14), torch.randn(4, 128), torch.randn(4, 5, 384)
    fused = network(local, face, tokens, MASK)[0]
    assert fused.shape == (4, width)
    torch.testing.assert_close(
        fused[1:2], network(local[1:2], face[1:2], tokens[1:2, :2], MASK[1:2, :2])[0], atol=1e-4, rtol=0
    )
    # Without its norms, G is too small to steer attention: that variant is there to show it.
    effect = word_effect(network, local, face, tokens)
    assert effect < 1e-3 if fusion == "word-no-norm" else effect > 0.02


def word_effect(network, local, face, tokens):
    """How far other captions move the embedding, as a share of its length."""
    own, other = (network(local, face, words, MASK)[0] for words in (tokens, tokens.flip(0)))
    return ((own - other).norm() / own.norm()).item()


def test_conditioning_lets_words_steer_the_word_branch_and_gives_its_query_a_gradient():
    local, face, tokens = torch.randn(4, 512, 14, 14), torch.randn(4, 128), torch.randn(4, 5, 384)
    effects, gradients = [], []
    for conditioned in ("false", "true"):
        recipe = load_recipe("cgfr-ablation", ["data.root=.", "model.fusion=word", f"model.conditioned={conditioned}"])
        network = build_caption_network(recipe.model)[0]
        effects.append(word_effect(network, local, face, tokens))
        contrastive_loss(network(local, face, tokens, MASK)[0], PEOPLE).backward()
        gradients.append(network.fusion.word.cross_attention.query.weight.grad.norm().item())
    assert effects[0] < 1e-4
    assert effects[1] > 0.02
    assert gradients[1] > 1000 * gradients[0]


@pytest.mark.parametrize("conditioned", [True, False])
def test_only_a_conditioned_word_branch_learns_to_tell_people_apart_by_words_alone(conditioned):
    torch.manual_seed(0)
    keys = "model.fusion=word", f"model.conditioned={str(conditioned).lower()}", "model.local_channels=8"
    network = build_caption_network(load_recipe("cgfr-ablation", ["data.root=.", *keys]).model)[0]
    local, face, words = torch.randn(1, 512, 14, 14).expand(4, -1, -1, -1), torch.ones(4, 128), torch.randn(4, 5, 384)
    optimiser, losses = torch.optim.Adam(network.parameters(), 1e-3), []
    for _ in range(25):
        tokens = words[PEOPLE % 4] + 0.3 * torch.randn(4, 5, 384)
        losses.append(loss := contrastive_loss(network(local, face, tokens, torch.ones(4, 5))[0], PEOPLE))
        optimiser.zero_grad(), loss.backward(), optimiser.step()
    assert losses[-1] < losses[0] / 4 if conditioned else losses[-1] > 0.9 * losses[0]


def test_face_residual_starts_as_the_face_and_hears_words_only_through_attention():
    recipe = load_recipe("cgfr", ["data.root=.", "model.fusion=face-residual"])
    network = build_caption_network(recipe.model)[0].requires_grad_(False).eval()
    local, face, tokens = torch.randn(4, 512, 14, 14), torch.randn(4, 128), torch.randn(4, 5, 384)
    torch.testing.assert_close(network(local, face, tokens, MASK)[0][:, :128], face)
    network.fusion.shortcut.weight.normal_(std=0.01)
    assert word_effect(network, local, face, tokens) == 0
    network.fusion.aggregate.weight.normal_(std=0.1)
    assert word_effect(network, local, face, tokens) > 0.02


def test_decay_does_not_outweigh_a_small_gradient_in_the_fusion():
    shrunk = []
    for conditioned in ("false", "true"):
        recipe = load_recipe("cgfr-ablation", ["data.root=.", f"model.conditioned={conditioned}"])
        learner = CaptionLearner(recipe, build_caption_network(recipe.model)[0], people=3, steps_per_epoch=1)
        learner.trainer = Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)
        optimiser, query = learner.configure_optimizers(), learner.network.fusion.word.cross_attention.query.weight
        before = query.norm().item()
        for _ in range(100):
            query.grad = torch.zeros_like(query)
            optimiser.step()
        shrunk.append(query.norm().item() / before)
    assert shrunk[0] < 0.3
    assert shrunk[1] > 0.999


def test_the_papers_rates():
    recipe = load_recipe("cgfr-paper", ["data.root=.", "model.text=minilm"])
    learner = CaptionLearner(recipe, build_caption_network(recipe.model)[0], people=3, steps_per_epoch=1500)
    assert (learner.phase_ends, learner.steps) == ((6000,), 42_000)
    text_rates = [learner.rates(step)[1] for step in (0, 1000, 2000, 4000, 5999)]
    assert text_rates == pytest.approx([1e-5, 5.5e-5, 1e-4, 5.5e-5, 1e-5], rel=1e-3)
    assert learner.rates(6000) == [1e-4, 1e-5, 1e-3, 0.01]
    assert learner.rates(6000 + 8 * 1500) == [1e-4, 1e-5, 1e-3, 0.0025]


def test_the_last_group_is_stepped_by_sgd_and_the_rest_by_adam():
    ours, theirs = ([torch.nn.Parameter(torch.tensor([1.0, -2.0])) for _ in range(2)] for _ in range(2))
    settings = {"lr": 0.1, "weight_decay": 0.01}
    optimisers = [
        AdamAndSgd([{"params": [weights], **settings} for weights in ours]),
        torch.optim.Adam(theirs[:1], **settings),
        torch.optim.SGD(theirs[1:], **settings),
    ]
    for _ in range(3):
        sum((weights**3).sum() for weights in ours + theirs).backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
    torch.testing.assert_close(ours, theirs)
