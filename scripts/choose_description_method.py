"""Compare three ways to let a description reorder candidates, on validation people, each at its best weight.

usage: python scripts/choose_description_method.py DATA WORK RUN JOINT_RUN

RUN is the run of the shipped cgfr. JOINT_RUN is one of the same recipe that ends with its first phase, because the
second lets the joint space drift: give it batch.people=8 phase1.steps=2000 phase2.steps=1.
Each way adds its own score to the face's, for the face's first 40 candidates.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from described_faces import SIZES, load
from measure_descriptions import PROBES_EACH, describe, places
from torch.nn.functional import normalize

from lineament.datasets.captions import CONSTANT_CAPTION
from lineament.faces.degrade import generator_for, preset
from lineament.matching.descriptions import read_marks, support
from lineament.matching.quality import qualities
from lineament.models.calibration import load_calibration
from lineament.models.cards import SFACE
from lineament.models.describer import Describer
from lineament.models.fuser import Fuser, Heard
from lineament.models.registry import encoder_card
from lineament.nn.cgfr.text import Text
from lineament.training.captions.networks import build_caption_network
from lineament.training.run_folder import RunFolder

CANDIDATES, PROBES = 40, 600
WEIGHTS = 0.002 * 1.5 ** np.arange(18)


def at_best_weight(face_scores: np.ndarray, word_scores: np.ndarray, right: np.ndarray) -> str:
    def hits(weight: float) -> tuple[float, float, float]:
        combined = face_scores + weight * word_scores
        ranks = (combined > np.where(right, combined, -np.inf).max(axis=1, keepdims=True)).sum(axis=1)
        return 100 * (ranks < 1).mean(), 100 * (ranks < 10).mean(), weight

    return "{:.1f} / {:.1f} at the weight {:.3f}".format(
        *max(map(hits, [0, *WEIGHTS]), key=lambda found: sum(found[:2]))
    )


@torch.no_grad()
def main(data: Path, work: Path, runs: list[RunFolder]) -> None:
    described, describer = load(data, "validation", work), Describer(threads=1)
    faces, order = described.faces, places(described)
    enrolled, probes = np.flatnonzero(order == 0), np.flatnonzero((order > 0) & (order <= PROBES_EACH))[:PROBES]
    texts = [written.text for written in describe([described.attributes[row] for row in probes], unseen=True)]
    senses = np.array(
        [read_marks(text, *marks).senses for text, marks in zip(texts, describer.marks(texts), strict=True)]
    )
    senses *= describer.card.emphases
    by_traits = senses @ support(describer.card, describer.see(faces.embeddings[0, enrolled])[:, 1]).T
    right = faces.people[probes, np.newaxis] == faces.people[enrolled]
    for size, embeddings, measures in zip(SIZES, faces.embeddings, faces.measures, strict=True):
        quality = qualities(load_calibration(SFACE).quality, measures, embeddings)
        scores = embeddings[probes] @ faces.embeddings[0, enrolled].T
        print(f"{size} px, quality {quality.mean():.2f}: traits give {at_best_weight(scores, by_traits, right)}")

    network, first_phase = (build_caption_network(run.read_recipe().model)[0].eval() for run in runs)
    for run, each in zip(runs, (network, first_phase), strict=True):
        run.load_into(each)
    fuser = Fuser(encoder_card("cgfr"), threads=1, precision="auto")
    face, local = (
        torch.tensor(np.array(part)) for part in zip(*map(fuser.see, described.crops(enrolled)), strict=True)
    )

    def tokens_of(heard: Heard) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.tensor(heard.tokens[np.newaxis, heard.mask > 0]), torch.ones(1, int(heard.mask.sum())) > 0

    def fused(rows: torch.Tensor, heard: Heard) -> np.ndarray:
        words = Text(*(part.expand(len(rows), *part.shape[1:]) for part in network.text(*tokens_of(heard))))
        return normalize(network.fuse(local[rows], face[rows], words)).numpy()

    joint, constant, rows = normalize(first_phase.joint(face)), fuser.hear(CONSTANT_CAPTION), []
    wordless = fused(torch.arange(len(face)), constant)
    for number, (crop, text) in enumerate(zip(described.store.read(described.ids[probes]), texts, strict=True)):
        seen = fuser.see(crop.degraded(preset("small-20"), generator_for(crop.pixels.tobytes(), 0)).pixels)
        heard = fuser.hear(text)
        scores, best = (normalize(face) @ normalize(torch.tensor(seen.embedding), dim=0)).topk(CANDIDATES)
        ways = {
            "Face alone": np.zeros(CANDIDATES),
            "Traits": by_traits[number, best],
            "TFRM's joint space": (joint[best] @ normalize(first_phase.text(*tokens_of(heard)).caption)[0]).numpy(),
            "CFAM": fused(best, heard) @ fuser.fuse(seen, heard).embedding,
            "CFAM with a constant caption": wordless[best] @ fuser.fuse(seen, constant).embedding,
        }
        rows.append([scores.numpy(), right[number, best], *ways.values()])
    scores, right, *columns = np.array(rows).transpose(1, 0, 2)
    print(f"rank-1 / rank-10 of {len(probes)} probes of 20 px among {len(enrolled)}")
    for name, column in zip(ways, columns, strict=True):
        print(f"| {name} | {at_best_weight(scores, column, right > 0)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [RunFolder(Path(path)) for path in sys.argv[3:]])
