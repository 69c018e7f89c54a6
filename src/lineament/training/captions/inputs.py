"""Batches for CGFR: each face's frozen features, with one of its own photo's captions."""

from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from lineament.datasets.captions import CONSTANT_CAPTION, read_attributes, read_captions
from lineament.datasets.wording.writer import varied_descriptions
from lineament.models.tokens import Tokens
from lineament.training.batches import Batch, Draw
from lineament.training.captions.recipe import CaptionData
from lineament.training.splits import Faces


def captions_of(faces: Faces, data: CaptionData, count: int) -> list[list[str]]:
    """Get `count` captions for each photo, which do not depend on the run's seed."""
    if data.wording == "constant":
        return [[CONSTANT_CAPTION] * count for _ in faces.photos]
    if data.wording == "captions":
        return [np.resize(read_captions(photo), count).tolist() for photo in faces.photos]
    return varied_descriptions(read_attributes(data.root, faces.photos), count, data.full_share)


class CaptionInputs(Dataset[Batch]):
    """I, v, the caption's token ids or frozen features, their mask, and the people.

    `texts` are the distinct captions, and `choices` says which are each photo's.
    """

    def __init__(
        self,
        faces: Faces,
        face_file: Path,
        dimensions: int,
        texts: list[Tokens],
        choices: list[list[int]],
        text_file: Path | None,
    ) -> None:
        self.faces, self._face_file, self._dimensions, self._text_file = faces, face_file, dimensions, text_file
        self._ids, self._choices = [tokens.ids for tokens in texts], np.array(choices)
        self._starts = np.cumsum([0, *map(len, self._ids)])

    def __getitem__(self, draw: Draw) -> Batch:
        rows, variate = draw
        stored, captions = np.load(self._face_file, mmap_mode="r"), self._choices.shape[1]
        copies, chosen = np.divmod((variate * stored.shape[1] * captions).astype(int), captions)
        values = torch.from_numpy(stored[rows, copies])
        face, local = values[:, : self._dimensions].float(), values[:, self._dimensions :].float()

        texts = self._choices[rows, chosen]
        if self._text_file:
            features = np.load(self._text_file, mmap_mode="r")
            tokens = [torch.tensor(features[self._starts[text] : self._starts[text + 1]]).float() for text in texts]
        else:
            tokens = [torch.tensor(self._ids[text] or (0,)) for text in texts]
        mask = pad_sequence([torch.ones(len(each)) for each in tokens], batch_first=True)
        local, people = local.view(len(rows), 14, 14, -1).permute(0, 3, 1, 2), torch.from_numpy(self.faces.people[rows])
        return local, face, pad_sequence(tokens, batch_first=True), mask, people
