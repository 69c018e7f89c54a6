"""The eval command: run a benchmark."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.bulk import report_passed_over
from lineament.cli.evaluate_captions import evaluate_captions
from lineament.cli.output import complain, count, progress, say, say_json
from lineament.errors import LineamentError, PhotoError

if TYPE_CHECKING:
    from lineament.arrays import Floats
    from lineament.datasets.records import Sample
    from lineament.evaluation.embedding import SampleEmbedder
    from lineament.evaluation.outcome import Outcome

_PROTOCOLS = "lfw, calfw, cplfw, cfp-ff, cfp-fp, agedb-30, ytf, ijb-a, ijb-b, ijb-c, bin, pairs, folder or captions."


def evaluate(
    protocol: Annotated[str, typer.Argument(metavar="PROTOCOL", help=_PROTOCOLS)],
    root: Annotated[Path, typer.Argument(metavar="ROOT", help="The benchmark's folder, or its list or pack.")],
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write curves and the worst errors.")] = None,
    face: options.SingleFace = "central",
    aligned: options.Aligned = False,
    mirror: Annotated[bool, typer.Option("--mirror", help="Add the mirrored crop's embedding.")] = False,
    degrade: Annotated[str | None, typer.Option(metavar="PRESET", help="small-N, blur-N, noise-N or cgfr.")] = None,
    probes_only: Annotated[
        bool, typer.Option("--probes-only", help="Degrade only probes and the second face of each pair.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds the degradation.")] = 0,
    max_frames: Annotated[int | None, typer.Option(min=1, metavar="N", help="Frames to use of each YTF video.")] = None,
    same_photo: Annotated[
        bool, typer.Option("--same-photo", help="For captions: the paper's pairs, which are one photo twice.")
    ] = False,
    control: Annotated[
        str | None, typer.Option(metavar="MODEL", help="For captions: a model trained with a constant caption.")
    ] = None,
    allow_missing: Annotated[bool, typer.Option("--allow-missing", help="Score missing photos as no face.")] = False,
    cache: Annotated[Path | None, typer.Option(metavar="DIR", help="Where embeddings are kept between runs.")] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep embeddings.")] = False,
    as_json: options.Json = False,
    model: options.Model = None,
    calibration: options.CalibrationPath = None,
    threads: options.Threads = None,
    precision: options.PrecisionName = "auto",
    device: options.DeviceName = "cpu",
) -> None:
    """Run a benchmark through the product's own pipeline."""
    options.limit_threads(threads)
    from lineament.datasets.protocols import read_benchmark
    from lineament.evaluation.cache import EmbeddingCache
    from lineament.evaluation.embedding import SampleEmbedder, Settings, missing
    from lineament.evaluation.outcome import judge_benchmark
    from lineament.faces.choose import check_choice
    from lineament.faces.degrade import preset
    from lineament.output_files import cache_folder, replacing

    if report and not find_spec("matplotlib"):
        raise LineamentError('--report needs matplotlib: run `pip install ".[report]"` in the clone')
    if degrade:
        preset(degrade)
    elif probes_only:
        raise LineamentError("--probes-only needs --degrade")
    check_choice(options.face_choice(face), allow_all=False)
    protocol = protocol.lower()
    if protocol == "captions":
        if report or mirror or max_frames:
            raise LineamentError("the protocol captions takes no --report, --mirror or --max-frames")
        load = partial(options.load_recognizer, threads=threads, precision=precision, device=device, captions=True)
        judged = load(model or "cgfr", calibration=calibration)
        twin = load(control, calibration=None) if control else None
        settings = Settings(options.face_choice(face), aligned, mirror, degrade, seed)
        evaluate_captions(root, judged, twin, settings, probes_only=probes_only, same_photo=same_photo, as_json=as_json)
        return
    if same_photo or control:
        raise LineamentError("--same-photo and --control apply only to the protocol captions")
    benchmark = read_benchmark(protocol, root, max_frames=max_frames)
    samples = benchmark.samples
    if (absent := missing(samples)) and not allow_missing:
        raise LineamentError(
            f"{absent[0].origin}: {absent[0].photo!s} is missing ({len(absent):,} of {len(samples):,} photos are); "
            "--allow-missing lists them all, and scores them as no face"
        )
    report_passed_over(benchmark.passed_over)
    if "aligned" in Path(benchmark.photo_folder).name.lower() and not aligned:
        complain(
            f"{benchmark.photo_folder}: found no originals, so these aligned copies are scored; "
            "add --aligned if they are five-point crops"
        )
    if benchmark.one_sided:
        complain(f"{benchmark.source}: all its pairs have one label, so accuracy says little and there is no ROC")
    recognizer = options.load_recognizer(model, threads, precision, calibration, device)
    settings = Settings(options.face_choice(face), aligned or benchmark.aligned, mirror, degrade, seed)

    with ExitStack() as stack:
        page = report and stack.enter_context(replacing(report))
        kept = None if no_cache else stack.enter_context(closing(EmbeddingCache(cache or cache_folder())))
        second = SampleEmbedder(recognizer._pipeline, settings, kept)
        first = replace(second, settings=replace(settings, degrade=None, seed=0)) if probes_only else second
        probing, unusable = _embed(second, samples, recognizer._card.dimensions, report_errors=True)
        if not probing.any():
            raise LineamentError(f"{root}: no face was found in any of its {count(len(samples), 'photo')}")
        enrolled = (
            _embed(first, samples, recognizer._card.dimensions, report_errors=False)[0] if probes_only else probing
        )
        outcome = judge_benchmark(benchmark, enrolled, probing)
        facts: dict[str, object] = {
            "protocol": protocol,
            "model": recognizer.model,
            "source": benchmark.source,
            **({"photo_folder": benchmark.photo_folder} if benchmark.photo_folder else {}),
            "photos": len(samples),
            "photos_unusable": unusable,
            "faces_missed": int((~probing.any(axis=1)).sum()) - unusable,
            "pairs": sum(len(pairs.same) for pairs in benchmark.pairs),
            "probes": sum(len(search.probes) for search in benchmark.searches),
            "mirror": mirror,
        }
        if degrade:
            facts |= {"degrade": degrade, "probes_only": probes_only, "seed": seed}
        if page:
            from lineament.evaluation.report import render_report

            page.write(render_report(protocol, facts, benchmark, outcome, (first, second)))
    if as_json:
        say_json(facts | outcome.to_json())
    else:
        _say_outcome(facts, outcome, report)


def _embed(
    embedder: "SampleEmbedder", samples: list["Sample"], dimensions: int, *, report_errors: bool
) -> tuple["Floats", int]:
    """A row a sample, of zeros where there is no face; and how many photos could not be used."""
    import numpy as np

    embeddings, unusable = np.zeros((len(samples), dimensions), np.float32), 0
    for row, (sample, result) in enumerate(progress(embedder.each(samples), len(samples), "Embedding")):
        if isinstance(result, PhotoError):
            unusable += 1
            if report_errors:
                complain(f"{sample.origin}: {result}")
        elif len(result):
            embeddings[row] = result
    return embeddings, unusable


def _say_outcome(facts: dict[str, object], outcome: "Outcome", report: Path | None) -> None:
    degraded = f", degraded as {facts['degrade']}" if "degrade" in facts else ""
    say(f"{facts['protocol']} with {facts['model']}{degraded}, from {facts['source']}")
    within = f" in {facts['photo_folder']}" if "photo_folder" in facts else ""
    say(f"{facts['photos']:,} photos{within}, {facts['pairs']:,} pairs, {facts['probes']:,} probes")
    say(f"No face in {facts['faces_missed']}, {facts['photos_unusable']} unusable; their pairs count as different")
    for figure in outcome.figures:
        if estimate := figure.estimate:
            std = "" if estimate.std is None else f", deviation {100 * estimate.std:.2f}"
            interval = f"95% interval {100 * estimate.low:.2f} to {100 * estimate.high:.2f}"
            say(f"  {figure.label:<19}{estimate.value:8.2%}  ({interval}{std})")
        else:
            say(f"  {figure.label:<19} too few to measure")
    if report:
        say(f"Saved the report as {report}")
