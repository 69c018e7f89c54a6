"""The calibrate command."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.output import TERMINAL, count, say, say_json, say_result


@options.configured()
def calibrate(
    config: Config,
    folder: Annotated[str | None, typer.Argument(metavar="[DIR]", help="A folder with a subfolder a person.")] = None,
    gallery: Annotated[
        str | None, typer.Option("--gallery", metavar="GALLERY", help="Use its confirmed names.")
    ] = None,
    public: Annotated[str | None, typer.Option(metavar="DATA", help="Fit all afresh, on the public sets here.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save a calibration for --calibration.")
    ] = None,
    face: options.SingleFace = "dominant",
    aligned: options.Aligned = False,
    as_json: options.Json = False,
) -> None:
    """Measure the error rates on your own labelled photos, and fit thresholds to them.

    It checks the built-in calibration, or the one given with --calibration.
    """
    if [folder, gallery, public].count(None) != 2 or (public is not None and not output):
        raise LineamentError("calibrate takes one of: DIR, --gallery GALLERY, --public DATA with -o FILE")
    saved = f"Saved {output}; use it with --calibration."
    if public is not None and output:
        lineament.calibrate_public(public, output, model := config.model or options.DEFAULT_MODEL, job=TERMINAL)
        say_result({"model": model, "output": str(output)}, saved, as_json)
        return
    choice = lineament.inputs.parse_choice(face)
    with nullcontext(folder or "") if gallery is None else options.open_gallery(gallery, config) as source:
        check = lineament.calibrate(source, output, config, face=choice, aligned=aligned, job=TERMINAL)
    if as_json:
        summary = {
            "model": check.model,
            "people": check.people,
            "photos": check.photos,
            "output": output and str(output),
        }
        checked = config.calibration or "built-in" if check.calibrated else None
        say_json(summary | {"checked": checked, "rates": [asdict(row) for row in check.rates]})
        return
    counted = f"{count(check.photos, 'photo')} of {check.people:,} people"
    if check.rates:
        say(f"{counted}: {count(check.rates[0].impostor_pairs, 'pair')} of different people")
        say(f"What {config.calibration or 'the built-in calibration'} gives on them, with 95% intervals:")
    else:
        say(f"{counted}. The model had no calibration to check.")
    for row in check.rates:
        fmr, true = row.fmr, row.true_match_rate
        text = f"  stated {row.stated_fmr:.0e}: realised {fmr.value:.1e} ({fmr.low:.1e} to {fmr.high:.1e})"
        if true:
            text += f", true matches {true.value:.1%} ({true.low:.1%} to {true.high:.1%})"
        if fmr.low > row.stated_fmr:
            text += "; worse than stated"
        elif row.stated_fmr * row.impostor_pairs < 3:
            text += "; too few pairs to confirm"
        say(text)
    if output:
        say(saved)
