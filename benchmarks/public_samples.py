"""The faces that the shipped calibrations are fitted to, kept between runs, and fits of them on every core."""

import multiprocessing
import os
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
from sizes import sized

from lineament import Job
from lineament.calibration.fitting.samples import Samples
from lineament.evaluation.public_sets import PublicSets
from lineament.jobs.parallel import usable_cores
from lineament.models.registry import encoder_card


@cache
def public_samples(data: Path, work: Path, model: str) -> Samples:
    if not (kept := work / f"samples {model}.npz").exists():
        work.mkdir(parents=True, exist_ok=True)
        np.savez(kept, **vars(PublicSets(data).samples(encoder_card(model), Job())[1]))
    return Samples(**np.load(kept))


def on_every_core(work, items):
    os.environ["OMP_NUM_THREADS"] = "1"
    with sized(multiprocessing.get_context("spawn").Pool, ThreadPool)(usable_cores()) as pool:
        yield from pool.imap(work, items)
