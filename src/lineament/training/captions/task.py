"""The training task of a recipe of CGFR."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lineament.datasets.wording.lexicon import spellings
from lineament.evaluation.metrics import Roc
from lineament.jobs.job import Job
from lineament.jobs.parallel import usable_cores
from lineament.models.cards import MINILM
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokeniser
from lineament.nn.cgfr.network import CaptionNetwork
from lineament.nn.cgfr.text import Text
from lineament.training.captions.features import bert_features, face_features, text_features
from lineament.training.captions.inputs import CaptionInputs, captions_of
from lineament.training.captions.learner import CaptionLearner
from lineament.training.captions.networks import FrozenIr, build_caption_network, face_shape, word_tokenizer
from lineament.training.captions.recipe import CaptionRecipe
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, Splits
from lineament.training.task import Validation
from lineament.training.validation import search_figures

_LAST_VERSION = 0.999  # the variate that draws a photo's last copy and caption


def spellings_of(recipe: CaptionRecipe) -> list[str]:
    return spellings() if recipe.data.wording == "varied" else []


class CaptionTask:
    def __init__(self, recipe: CaptionRecipe, *, resumed: bool = False) -> None:
        self._recipe, model = recipe, recipe.model
        if model.weights:
            FrozenIr(model)  # so that a wrong checkpoint is refused at once
        self.network, self._tokenizer = build_caption_network(model)
        if model.start_from and not resumed:
            shared = {name: part for name, part in self.network.named_children() if part is not self.network.fusion}
            RunFolder(model.start_from).load_into(nn.ModuleDict(shared), leaving="fusion.")
        self._bert = self.network.text.encoder if recipe.frozen_bert else None
        if self._bert:
            self._bert.requires_grad_(False)
        self._frozen = TextEncoder(MINILM, (), threads=usable_cores()) if model.frozen_text else None

    def learner(self, people: int, steps_per_epoch: int) -> CaptionLearner:
        self._learner = CaptionLearner(self._recipe, self.network, people, steps_per_epoch)
        return self._learner

    def load(self, splits: Splits, job: Job) -> tuple[CaptionInputs, Validation]:
        recipe, data = self._recipe, self._recipe.data
        captions = captions_of(splits.train, data, data.captions_per_photo)
        tokenizer = self._frozen.tokeniser.tokenizer if self._frozen else self._tokenizer
        self._tokeniser = Tokeniser(
            tokenizer or word_tokenizer(chain(*captions)), recipe.model.tokens, spellings_of(recipe)
        )
        self._learner.tokenizer = self._tokeniser.tokenizer.to_str()
        face_file = face_features(recipe, splits.train, data.degrade, data.copies, data.mirror, job)
        training = self._inputs(splits.train, face_file, captions, job)
        if not len(splits.validation):
            return training, dict
        return training, partial(validate, self._learner, self.unseen(splits.validation, job))

    def unseen(self, faces: Faces, job: Job) -> CaptionInputs:
        """Make inputs of unseen faces, after `load`. Where a class is a photo, each has two copies with a caption."""
        data, sides = self._recipe.data, 1 + self._recipe.photos_are_classes
        face_file = face_features(self._recipe, faces, data.validation_degrade or data.degrade, sides, False, job)
        return self._inputs(faces, face_file, captions_of(faces, data, sides), job)

    def _inputs(self, faces: Faces, face_file: Path, captions: list[list[str]], job: Job) -> CaptionInputs:
        numbers = {caption: number for number, caption in enumerate(dict.fromkeys(chain(*captions)))}
        texts = [self._tokeniser(text) for text in numbers]
        choices = [[numbers[text] for text in own] for own in captions]
        text_file = None
        if self._frozen:
            text_file = text_features(faces, texts, self._frozen, job)
        elif self._bert:
            text_file = bert_features(self._recipe, faces, texts, self._bert, job)
        return CaptionInputs(faces, face_file, face_shape(self._recipe.model)[1], texts, choices, text_file)


class Embedded(NamedTuple):
    """Unit vectors, a row for each version of each photo."""

    fused: Tensor
    misled: Tensor  # fused with a stranger's caption
    captions: Tensor
    images: Tensor  # in the space that they share with the captions
    faces: Tensor  # the frozen encoder's


@torch.no_grad()
def embed_unseen(network: CaptionNetwork, unseen: CaptionInputs, sides: int, device: torch.device) -> Embedded:
    rows, outputs = np.arange(len(unseen.faces)).repeat(sides), []
    variates = np.resize([0, _LAST_VERSION][:sides], len(rows))
    for part in np.array_split(np.arange(len(rows)), -(-len(rows) // 32)):
        local, face, tokens, mask, _ = (each.to(device) for each in unseen[rows[part], variates[part]])
        text = network.text(tokens, mask > 0)
        swapped = Text(*(each.roll(len(part) // 2, 0) for each in text))
        fused = (network.fuse(local, face, each) for each in (text, swapped))
        outputs.append((*fused, text.caption, network.joint(face), face))
    return Embedded(*(functional.normalize(torch.cat(part).float()) for part in zip(*outputs, strict=True)))


def word_effect(embedded: Embedded) -> float:
    """How far a stranger's caption moves an embedding, as one less the cosine."""
    return (embedded.fused - embedded.misled).square().sum(dim=1).mean().item() / 2


def validate(learner: CaptionLearner, unseen: CaptionInputs) -> dict[str, float]:
    """The error of telling a face's own caption from strangers', and once the fusion learns, that of searching."""
    sides = 1 + learner.recipe.photos_are_classes
    embedded = embed_unseen(learner.network.eval(), unseen, sides, learner.device)
    learner.network.train()
    people, figures = unseen.faces.people.repeat(sides), {}
    if learner.global_step > learner.phase_ends[0]:
        figures = search_figures(embedded.fused, np.arange(len(people)) // 2 if sides == 2 else people)
        figures["word_effect"] = word_effect(embedded)
    scores, strangers = (embedded.images @ embedded.captions.T).cpu().numpy(), people[:, np.newaxis] != people
    if strangers.any() and np.isfinite(scores).all():
        figures["caption_eer"] = Roc(scores.diagonal(), scores[strangers]).eer().value
    return figures
