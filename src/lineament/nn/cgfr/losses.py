"""The losses of CGFR's two phases."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from lineament.nn.cgfr.text import Text

_GAMMA_1, _GAMMA_2, _GAMMA_3 = 4, 5, 10
_EDGE = 1e-3  # of an angle, where the arc cosine has no gradient


def damsm_loss(regions: Tensor, image: Tensor, text: Text, people: Tensor) -> Tensor:
    """DAMSM (Xu et al. 2018): each image must pick its caption and each caption its image, by words and as a whole."""
    padding = ~text.mask  # caption j x word t
    similarity = torch.einsum("jtd,ind->ijtn", text.words, regions)  # image i, region n
    attention = (_GAMMA_1 * similarity.masked_fill(padding[..., None], -math.inf).softmax(dim=2)).softmax(dim=3)
    context = torch.einsum("ijtn,ind->ijtd", attention, regions)  # z
    relevance = _GAMMA_2 * (functional.normalize(context, dim=3) * text.words).sum(dim=3)
    by_words = _GAMMA_3 * relevance.masked_fill(padding, -math.inf).logsumexp(dim=2)
    by_caption = _GAMMA_3 * functional.normalize(image) @ functional.normalize(text.caption).T

    same_person, targets = (people[:, None] == people).fill_diagonal_(False), torch.arange(len(people)).to(people)
    tables = (by_words, by_words.T, by_caption, by_caption.T)
    losses = [functional.cross_entropy(table.masked_fill(same_person, -math.inf), targets) for table in tables]
    return torch.stack(losses).sum()


class CmpcLoss(nn.Module):
    """Equations 1 and 2: classify each modality's projection onto the other (Zhang and Lu 2018)."""

    def __init__(self, width: int, people: int) -> None:
        super().__init__()
        self.classes = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, people)))  # Q

    def forward(self, image: Tensor, caption: Tensor, people: Tensor) -> Tensor:
        classes, total = functional.normalize(self.classes, dim=0), image.new_zeros(())
        for vector, direction in ((image, functional.normalize(caption)), (caption, functional.normalize(image))):
            projected = (vector * direction).sum(dim=1, keepdim=True) * direction
            total = total + functional.cross_entropy(projected @ classes, people)
        return total


class _MarginLoss(nn.Module):
    """A classifier whose centres start by Xavier's rule, as for `sized_for` classes if that is given."""

    def __init__(self, dimensions: int, people: int, sized_for: int | None = None) -> None:
        super().__init__()
        bound = math.sqrt(6 / ((sized_for or people) + dimensions))
        self.classes = nn.Parameter(torch.empty(people, dimensions).uniform_(-bound, bound))

    def forward(self, embeddings: Tensor, norms: Tensor, people: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the share classified correctly. `norms` are those of the frozen encoder's embeddings."""
        cosines = functional.normalize(embeddings) @ self.classes.T / self.classes.norm(dim=1)
        angles = cosines.gather(1, people[:, None])[:, 0].clamp(_EDGE - 1, 1 - _EDGE).acos()
        return self._loss(cosines, angles, norms, people), (cosines.argmax(dim=1) == people).float().mean()

    def _loss(self, cosines: Tensor, angles: Tensor, norms: Tensor, people: Tensor) -> Tensor:
        raise NotImplementedError


def _cross_entropies(cosines: Tensor, own: Tensor, people: Tensor, scale: float) -> Tensor:
    return functional.cross_entropy(scale * cosines.scatter(1, people[:, None], own[:, None]), people, reduction="none")


class ArcFaceLoss(_MarginLoss):
    """An angular margin of 0.5 at the scale 30 (Deng et al. 2019), under a focal loss of gamma 2."""

    def _loss(self, cosines: Tensor, angles: Tensor, norms: Tensor, people: Tensor) -> Tensor:
        # Past pi, an angle's margin would raise the cosine, so there it is additive.
        own = torch.where(angles + 0.5 < math.pi, (angles + 0.5).cos(), angles.cos() - 0.5 * math.sin(0.5))
        losses = _cross_entropies(cosines, own, people, scale=30)
        return ((1 - (-losses).exp()) ** 2 * losses).mean()


class AdaFaceLoss(_MarginLoss):
    """A margin of 0.4 that turns from angular to additive as the face gets better (Kim, Jain and Liu 2022)."""

    norm_statistics: Tensor

    def __init__(self, dimensions: int, people: int, sized_for: int | None = None) -> None:
        super().__init__(dimensions, people, sized_for)
        self.register_buffer("norm_statistics", torch.tensor([20.0, 100.0]))  # running mean and deviation

    def _loss(self, cosines: Tensor, angles: Tensor, norms: Tensor, people: Tensor) -> Tensor:
        if self.training:
            self.norm_statistics.lerp_(torch.stack([norms.mean(), norms.std()]), 0.01)
        mean, deviation = self.norm_statistics
        quality = (0.333 * (norms - mean) / (deviation + _EDGE)).clamp(-1, 1)
        own = (angles - 0.4 * quality).clamp(_EDGE, math.pi - _EDGE).cos() - 0.4 * (1 + quality)
        return _cross_entropies(cosines, own, people, scale=64).mean()


def contrastive_loss(embeddings: Tensor, people: Tensor, scale: float = 12) -> Tensor:
    """A loss that is not the paper's: each pair of one person must outscore every pair of strangers."""
    units = functional.normalize(embeddings)
    scores, same = scale * units @ units.T, people[:, None] == people
    strangers = scores[~same].logsumexp(dim=0) - math.log(len(people))
    return functional.softplus(strangers - scores[same.fill_diagonal_(False)]).mean()
