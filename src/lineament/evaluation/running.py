"""Run a benchmark, or the trial of a model of CGFR, from its folder to its figures."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lineament.arrays import Floats
from lineament.config import Config
from lineament.datasets.protocols import read_benchmark
from lineament.datasets.records import Benchmark, Sample
from lineament.datasets.training_sets import read_training_set
from lineament.degradations.degrade import preset
from lineament.errors import LineamentError, PhotoError, misused, require_extra
from lineament.evaluation.captions import ROWS, CaptionTrial, draw_captions, judge_captions, resampled_caption_eer
from lineament.evaluation.embedding import SampleEmbedder, Settings, missing
from lineament.evaluation.metrics import Estimate
from lineament.evaluation.outcome import Figure, figures_to_json, judge_benchmark
from lineament.faces.choose import OneFace, check_choice
from lineament.jobs.job import Job
from lineament.media.output_files import cache_folder, replacing
from lineament.recognizer import Recognizer, for_faces_alone
from lineament.storage.cache import Cache

_Path = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A benchmark's result. Each figure has a `label`, and an `estimate` with a 95% interval, or None."""

    facts: dict[str, Any]  # what was measured, and on how much
    figures: list[Figure]

    def to_json(self) -> dict[str, Any]:
        """What `lineament eval --json` prints."""
        return self.facts | figures_to_json(self.figures)


@dataclass(frozen=True, eq=False)
class CaptionEvaluation(Evaluation):
    """An `Evaluation` of a model of CGFR, with those of its controls."""

    controls: dict[str, list[Figure]]
    eer_gain: Estimate  # the constant caption's EER less the model's, paired by person

    def to_json(self) -> dict[str, Any]:
        """What `lineament eval captions --json` prints."""
        gain = figures_to_json([Figure("eer_gain", None, self.eer_gain)])
        return (
            super().to_json() | gain | {"controls": {row: figures_to_json(each) for row, each in self.controls.items()}}
        )


def evaluate(
    protocol: str,
    root: _Path,
    recognizer: Recognizer | Config | None = None,
    *,
    face: OneFace = "central",
    aligned: bool = False,
    mirror: bool = False,
    degrade: str | None = None,
    probes_only: bool = False,
    seed: int = 0,
    max_frames: int | None = None,
    allow_missing: bool = False,
    cache: _Path | bool = True,
    report: _Path | None = None,
    job: Job | None = None,
) -> Evaluation:
    """Run a benchmark, such as "lfw", through the product's own pipeline. The arguments are the flags of `eval`."""
    job, protocol = job or Job(), protocol.lower()
    if report:
        require_extra("report", "matplotlib", "a report")
    _check_settings(face, degrade, probes_only)
    benchmark = read_benchmark(protocol, Path(root), max_frames=max_frames)
    _check_benchmark(benchmark, aligned, allow_missing, job)
    samples, loaded = benchmark.samples, for_faces_alone(recognizer)
    settings, dimensions = (
        Settings(face, aligned or benchmark.aligned, mirror, degrade, seed),
        loaded.engine.card.dimensions,
    )

    with replacing(Path(report)) if report else nullcontext() as page:
        folder = cache_folder() if isinstance(cache, bool) else Path(cache)
        kept = Cache(folder / "embeddings-2.sqlite") if cache else None
        second = SampleEmbedder(loaded.engine.pipeline, settings, kept)
        first = replace(second, settings=replace(settings, degrade=None, seed=0)) if probes_only else second
        probing, unusable = _embed(second, samples, dimensions, job, noting=True)
        if not probing.any():
            raise LineamentError(
                f"{root}: no face was found in any of its {len(samples):,} photo{'s' * (len(samples) > 1)}"
            )
        enrolled = _embed(first, samples, dimensions, job, noting=False)[0] if probes_only else probing
        outcome = judge_benchmark(benchmark, enrolled, probing)
        facts: dict[str, object] = {
            "protocol": protocol,
            "model": loaded.model,
            "source": benchmark.source,
            **({"photo_folder": benchmark.photo_folder} if benchmark.photo_folder else {}),
            "photos": len(samples),
            "photos_unusable": unusable,
            "faces_missed": int((~probing.any(axis=1)).sum()) - unusable,
            "pairs": sum(len(pairs.same) for pairs in benchmark.pairs),
            "probes": sum(len(search.probes) for search in benchmark.searches),
            "mirror": mirror,
            **({"degrade": degrade, "probes_only": probes_only, "seed": seed} if degrade else {}),
        }
        if page:
            from lineament.evaluation.report import render_report

            page.write(render_report(protocol, facts, benchmark, outcome, (first, second)))
    return Evaluation(facts, outcome.figures)


def evaluate_captions(
    root: _Path,
    recognizer: Recognizer,
    control: Recognizer | None = None,
    *,
    face: OneFace = "central",
    aligned: bool = False,
    degrade: str | None = None,
    probes_only: bool = False,
    same_photo: bool = False,
    seed: int = 0,
    job: Job | None = None,
) -> CaptionEvaluation:
    """Judge a model of CGFR on MM-CelebA-HQ's test people. A `control` is one trained with a constant caption."""
    job = job or Job()
    _check_settings(face, degrade, probes_only)
    if not (listed := [photo for photo in read_training_set("celeba", Path(root)).photos if photo.split == "test"]):
        raise LineamentError(f"{root}: no test people; list them in splits.csv, as person,test")
    photos, twin = draw_captions(listed, seed), control.engine.fuser if control else None
    trial = CaptionTrial(
        recognizer.engine.pipeline, recognizer.engine.fuser, twin, face, aligned, degrade, probes_only, same_photo, seed
    )
    people, embedded = [], []
    for entry, result in job.progress(trial.each(photos), len(photos), "Embedding"):
        if isinstance(result, PhotoError):
            job.skip(result)
        else:
            people.append(entry.photo.person)
            embedded.append(result)
    names, numbers = np.unique(people, return_inverse=True)
    if len(names) < 2:
        raise LineamentError(f"{root}: fewer than two test people have a usable photo")
    rows = {row: np.array([each[row] for each in embedded]) for row in ROWS}
    figures = {row: judge_captions(rows[row], numbers, same_photo=same_photo) for row in ROWS}
    without, worded = (
        resampled_caption_eer(rows[row], numbers, same_photo=same_photo) for row in ("constant_caption", "fused")
    )

    facts: dict[str, object] = {"protocol": "captions", "model": recognizer.model, "same_photo": same_photo}
    facts |= {"photos": len(people), "people": len(names), "photos_unusable": len(photos) - len(people)}
    facts |= {"degrade": degrade, "probes_only": probes_only, "seed": seed, "control_model": control and control.model}
    return CaptionEvaluation(facts, figures.pop("fused"), figures, (without - worded).estimate)


def _check_settings(face: OneFace, degrade: str | None, probes_only: bool) -> None:
    if degrade:
        preset(degrade)
    elif probes_only:
        raise misused("no degradation is given", "{} needs {}", "probes_only", "degrade")
    check_choice(face, allow_all=False)


def _check_benchmark(benchmark: Benchmark, aligned: bool, allow_missing: bool, job: Job) -> None:
    samples = benchmark.samples
    if (absent := missing(samples)) and not allow_missing:
        raise LineamentError(
            f"{absent[0].origin}: {absent[0].photo!s} is missing ({len(absent):,} of {len(samples):,} photos are)",
            code="photos_missing",
            advice="`allow_missing` lists them all, and scores them as no face",
        )
    benchmark.passed_over.report(job)
    if "aligned" in Path(benchmark.photo_folder).name.lower() and not aligned:
        job.note(
            f"{benchmark.photo_folder}: found no originals, so these aligned copies are scored; "
            "say that they are aligned if they are five-point crops"
        )
    if benchmark.one_sided:
        job.note(f"{benchmark.source}: all its pairs have one label, so accuracy says little and there is no ROC")


def _embed(
    embedder: SampleEmbedder, samples: list[Sample], dimensions: int, job: Job, *, noting: bool
) -> tuple[Floats, int]:
    """A row a sample, of zeros where there is no face; and how many photos could not be used."""
    embeddings, unusable = np.zeros((len(samples), dimensions), np.float32), 0
    for row, (sample, result) in enumerate(job.progress(embedder.each(samples), len(samples), "Embedding")):
        if isinstance(result, PhotoError):
            unusable += 1
            if noting:
                job.note(f"{sample.origin}: {result}")
        elif len(result):
            embeddings[row] = result
    return embeddings, unusable
