"""The error-versus-discard curve: if quality predicts errors, dropping the poorest pairs first removes them fastest."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lineament.calibration.profiles import Profiles
from lineament.evaluation.metrics import Roc
from lineament.results import Measures

FMR = 1e-3
DISCARDED = np.linspace(0, 0.8, 81)


def missed_after_discarding(missed: np.ndarray, merit: np.ndarray) -> np.ndarray:
    ordered = missed[np.argsort(merit, kind="stable")]
    return np.array([ordered[round(share * len(ordered)) :].mean() for share in DISCARDED])


def draw_discard_curves(people: np.ndarray, pools: dict[str, Profiles], path: Path) -> None:
    """A pool has a face for each of the first `people`. One fixed threshold judges all of its pairs."""
    figure = Figure(figsize=(9, 3.6), dpi=110, layout="constrained")
    for axes, (title, faces) in zip(figure.subplots(1, len(pools)), pools.items(), strict=True):
        (a, b), measures = np.triu_indices(len(faces), 1), Measures(*faces.measures.T)
        same, scores = people[a] == people[b], (faces.scored @ faces.scored.T)[a, b]
        missed = scores[same] <= Roc(scores[same], scores[~same]).threshold(FMR)
        merits = {"Quality": faces.quality, "Norm alone": measures.norm, "Sharpness alone": -measures.blur}
        for label, merit in merits.items():
            curve = missed_after_discarding(missed, np.minimum(merit[a[same]], merit[b[same]]))
            axes.plot(DISCARDED, curve, label=label, linewidth=2.5 if label == "Quality" else 1.2)
            print(f"{title}, {label}: {curve[0]:.1%} missed, {curve[20]:.1%} without the poorest fifth, ", end="")
            print(f"{curve[50]:.1%} without the poorest half")
        axes.plot(DISCARDED, missed_after_discarding(missed, ~missed), ":", color="grey", label="Best possible")
        axes.set(title=title, xlabel="Pairs discarded, poorest first", ylabel="True matches missed", ylim=0)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Software": None})
