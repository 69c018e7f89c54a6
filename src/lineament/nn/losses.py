"""AFRN's losses (Kang, Kim and Kim 2017) and those that adapt SFace, as means over a batch."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def _squared_distances(embeddings: Tensor) -> Tensor:
    units = functional.normalize(embeddings)
    return (2 - 2 * units @ units.T).clamp(min=1e-8)  # the square root has no gradient at zero


def _positive_pairs(people: Tensor) -> tuple[Tensor, ...]:
    return (people[:, None] == people).fill_diagonal_(False).nonzero(as_tuple=True)


def triplet_ratio_loss(embeddings: Tensor, people: Tensor, margin: float) -> Tensor:
    """max(0, 1 - d(a, n) / (d(a, p) + m)), averaged over the triplets where it is not zero."""
    distances = _squared_distances(embeddings).sqrt()
    anchors, positives = _positive_pairs(people)
    losses = (1 - distances[anchors] / (distances[anchors, positives, None] + margin)).relu()  # (a, p) x n
    losses = losses * (people[anchors, None] != people)
    return losses.sum() / losses.count_nonzero().clamp(min=1)


def pairwise_loss(embeddings: Tensor, people: Tensor) -> Tensor:
    """d(a, p) squared."""
    squares = _squared_distances(embeddings)[_positive_pairs(people)]
    return squares.sum() / max(len(squares), 1)


def distillation_loss(embeddings: Tensor, teachers: Tensor) -> Tensor:
    """One less the cosine to the teacher's embedding of the same face."""
    return 1 - torch.cosine_similarity(embeddings, teachers).mean()


def gallery_loss(embeddings: Tensor, templates: Tensor, people: Tensor, temperature: float) -> Tensor:
    """InfoNCE (van den Oord et al. 2018) of each face against a fixed unit template of every person."""
    return functional.cross_entropy(functional.normalize(embeddings) @ templates.T / temperature, people)


def confidence_loss(embeddings: Tensor, teachers: Tensor) -> Tensor:
    """An embedding's length, as a share of the teacher's, should be its cosine to the teacher's."""
    cosines = torch.cosine_similarity(embeddings, teachers).detach()
    return functional.mse_loss(embeddings.norm(dim=1) / teachers.norm(dim=1), cosines)


def covered_attention_loss(attention: Tensor, covered: Tensor) -> Tensor:
    """The share of the kept attention (B x N x N) that lies on covered blocks (B x N, from 0 to 1)."""
    of_blocks = attention.sum(dim=1) + attention.sum(dim=2)
    return ((of_blocks * covered).sum(dim=1) / of_blocks.sum(dim=1)).mean()


class IdentityLoss(nn.Module):
    """Softmax cross-entropy of a linear classifier, which sees the embedding after the MLP's last ReLU."""

    def __init__(self, dimensions: int, people: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(dimensions, people)

    def forward(self, embeddings: Tensor, people: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the share of faces classified correctly."""
        logits = self.classifier(embeddings.relu())
        return functional.cross_entropy(logits, people), (logits.argmax(dim=1) == people).float().mean()


class CosFaceLoss(nn.Module):
    """Softmax cross-entropy of scaled cosines, less a margin for the right person (Wang et al. 2018)."""

    def __init__(self, dimensions: int, people: int, scale: float, margin: float) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.randn(people, dimensions) / 20)
        self.scale, self.margin = scale, margin

    def forward(self, embeddings: Tensor, people: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the share of faces classified correctly."""
        cosines = (functional.normalize(embeddings) @ functional.normalize(self.centres).T).float()
        logits = self.scale * cosines.scatter_add(1, people[:, None], cosines.new_full((len(people), 1), -self.margin))
        return functional.cross_entropy(logits, people), (cosines.argmax(dim=1) == people).float().mean()
