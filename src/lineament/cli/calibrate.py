"""The calibrate command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config
from lineament.cli import options
from lineament.cli.output import TERMINAL, count, say, say_json


@options.configured()
def calibrate(
    config: Config,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A folder with a subfolder a person.")],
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
    choice = lineament.inputs.parse_choice(face)
    check = lineament.calibrate(folder, output, config, face=choice, aligned=aligned, job=TERMINAL)
    if as_json:
        summary = {
            "model": check.model,
            "people": check.people,
            "photos": check.photos,
            "output": output and str(output),
        }
        say_json(summary | {"checked": config.calibration or "built-in", "rates": [asdict(row) for row in check.rates]})
        return
    pairs = check.rates[0].impostor_pairs
    say(f"{count(check.photos, 'photo')} of {check.people:,} people: {count(pairs, 'pair')} of different people")
    built_in = "the built-in calibration" if check.calibrated else "this uncalibrated model's borrowed threshold"
    say(f"What {config.calibration or built_in} gives on them, with 95% intervals:")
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
        say(f"Saved {output}; use it with --calibration. Rates too low for these pairs are marked as extrapolated.")
