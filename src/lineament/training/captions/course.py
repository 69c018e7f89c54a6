"""The course of a recipe of CGFR."""

from functools import partial
from itertools import chain

import numpy as np
import torch
from torch.nn import functional

from lineament.datasets.wording.lexicon import spellings
from lineament.evaluation.metrics import Roc
from lineament.models.cards import MINILM
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokeniser
from lineament.parallel import usable_cores
from lineament.training.captions.features import face_features, text_features
from lineament.training.captions.inputs import CaptionInputs, captions_of
from lineament.training.captions.learner import CaptionLearner
from lineament.training.captions.networks import FrozenIr, build_caption_network, face_shape, word_tokenizer
from lineament.training.captions.recipe import CaptionRecipe
from lineament.training.course import Validation
from lineament.training.reporting import Reporter
from lineament.training.splits import Faces, Splits
from lineament.training.validation import search_figures


def spellings_of(recipe: CaptionRecipe) -> list[str]:
    return spellings() if recipe.data.wording == "varied" else []


class CaptionCourse:
    def __init__(self, recipe: CaptionRecipe) -> None:
        self._recipe, model = recipe, recipe.model
        if model.weights:
            FrozenIr(model)  # so that a wrong checkpoint is refused at once
        self.network, self._tokenizer = build_caption_network(model)
        self._frozen = TextEncoder(MINILM, (), threads=usable_cores()) if model.frozen_text else None

    def learner(self, people: int, steps_per_epoch: int) -> CaptionLearner:
        self._learner = CaptionLearner(self._recipe, self.network, people, steps_per_epoch)
        return self._learner

    def load(self, splits: Splits, reporter: Reporter) -> tuple[CaptionInputs, Validation]:
        recipe, data = self._recipe, self._recipe.data
        captions = captions_of(splits.train, data, data.captions_per_photo)
        tokenizer = self._frozen.tokeniser.tokenizer if self._frozen else self._tokenizer
        tokeniser = Tokeniser(tokenizer or word_tokenizer(chain(*captions)), recipe.model.tokens, spellings_of(recipe))
        self._learner.tokenizer = tokeniser.tokenizer.to_str()

        def inputs(faces: Faces, captions: list[list[str]], presets: tuple[str, ...], training: bool) -> CaptionInputs:
            numbers = {caption: number for number, caption in enumerate(dict.fromkeys(chain(*captions)))}
            texts = [tokeniser(text) for text in numbers]
            choices = [[numbers[text] for text in own] for own in captions]
            copies, mirror = (data.copies, data.mirror) if training else (1, False)
            face_file = face_features(recipe, faces, presets, copies, mirror, reporter)
            text_file = text_features(faces, texts, self._frozen, reporter) if self._frozen else None
            return CaptionInputs(faces, face_file, face_shape(recipe.model)[1], texts, choices, text_file)

        training, unseen = inputs(splits.train, captions, data.degrade, training=True), splits.validation
        if not len(unseen):
            return training, dict
        checked = inputs(unseen, captions_of(unseen, data, 1), data.validation_degrade or data.degrade, training=False)
        return training, partial(validate, self._learner, checked)


@torch.no_grad()
def validate(learner: CaptionLearner, unseen: CaptionInputs) -> dict[str, float]:
    """The error of telling a face's own caption from strangers', and once the fusion learns, that of searching."""
    network, people, outputs = learner.network.eval(), unseen.faces.people, []
    for rows in np.array_split(np.arange(len(people)), -(-len(people) // 32)):
        local, face, tokens, mask, _ = (part.to(learner.device) for part in unseen[rows, np.zeros(len(rows))])
        outputs.append((*network(local, face, tokens, mask), network.joint(face)))
    network.train()
    fused, captions, images = (functional.normalize(torch.cat(part).float()) for part in zip(*outputs, strict=True))
    figures = search_figures(fused, people) if learner.global_step > learner.phase_ends[0] else {}
    scores, strangers = (images @ captions.T).cpu().numpy(), people[:, np.newaxis] != people
    if strangers.any() and np.isfinite(scores).all():
        figures["caption_eer"] = Roc(scores.diagonal(), scores[strangers]).eer().value
    return figures
