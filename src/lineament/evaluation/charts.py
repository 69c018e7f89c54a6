"""The report's charts, as SVG. The only module that needs matplotlib."""

import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lineament.arrays import Floats
from lineament.calibration.thresholds import z_score
from lineament.evaluation.metrics import Roc, Searched
from lineament.evaluation.outcome import Outcome
from lineament.evaluation.scoring import NO_FACE

_BLUE, _ORANGE = "#1f5fa8", "#c8641b"
_DET_TICKS = (1e-5, 1e-4, 1e-3, 1e-2, 0.05, 0.2, 0.5, 0.8, 0.95)


def charts(outcome: Outcome) -> dict[str, bytes]:
    """Draw the charts, by title. Where a benchmark has splits, each is a line of its own."""
    drawings: dict[str, Callable[[Axes], None]] = {}
    if outcome.rocs:
        drawings["ROC"] = lambda axes: _roc(axes, outcome.rocs)
        drawings["DET"] = lambda axes: _det(axes, outcome.rocs)
        drawings["Scores"] = lambda axes: _histograms(axes, outcome.rocs)
    if searches := [search for search in outcome.searches if len(search.ranks)]:
        drawings["CMC"] = lambda axes: _cmc(axes, searches)
    return {title: _svg(title, draw) for title, draw in drawings.items()}


def _svg(title: str, draw: Callable[[Axes], None]) -> bytes:
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, loc="left", fontweight="bold")
    axes.grid(color="#e3e3e3")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    draw(axes)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _error_rates(roc: Roc) -> tuple[Floats, Floats]:
    fars = np.geomspace(1 / len(roc.impostor), 1, 300)
    return fars, np.array([roc.errors(roc.threshold(far))[1] for far in fars])


def _roc(axes: Axes, rocs: list[Roc]) -> None:
    for fars, frrs in map(_error_rates, rocs):
        axes.plot(fars, 1 - frrs, color=_BLUE)
    axes.set(xscale="log", xlabel="False accept rate", ylabel="True accept rate")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _det(axes: Axes, rocs: list[Roc]) -> None:
    def scaled(rates: Floats) -> list[float]:
        return [-z_score(rate) for rate in rates.tolist()]

    ticks, labels = scaled(np.array(_DET_TICKS)), [f"{100 * rate:g}%" for rate in _DET_TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    least = 0.01
    for fars, frrs in map(_error_rates, rocs):
        shown = (fars < 1) & (frrs > 0) & (frrs < 1)  # 0 and 1 lie at infinity on these axes
        axes.plot(scaled(fars[shown]), scaled(frrs[shown]), color=_BLUE)
        least = min(least, fars[0], *frrs[shown])
    if not any(len(np.asarray(line.get_xdata())) for line in axes.lines):
        axes.text(0.5, 0.5, "The scores do not overlap", ha="center", transform=axes.transAxes)
    low = -z_score(least) - 0.1
    axes.set(xlim=(low, ticks[-3]), ylim=(low, ticks[-1]), xlabel="False accept rate", ylabel="False reject rate")


def _histograms(axes: Axes, rocs: list[Roc]) -> None:
    edges = np.linspace(-0.4, 1, 71)
    sides = {"Different people": [roc.impostor for roc in rocs], "Same person": [roc.genuine for roc in rocs]}
    for (label, splits), colour in zip(sides.items(), (_ORANGE, _BLUE), strict=True):
        counts = np.sum([np.histogram(scores[scores > NO_FACE].clip(-0.4, 1), edges)[0] for scores in splits], axis=0)
        axes.stairs(counts / max(counts.sum(), 1), edges, fill=True, color=colour, alpha=0.65, label=label)
    axes.set(xlabel="Score", ylabel="Share of pairs")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.margins(y=0.15)
    axes.legend(frameon=False, loc="upper center", ncols=2)


def _cmc(axes: Axes, searches: list[Searched]) -> None:
    tops = np.arange(1, 21)
    for search in searches:
        axes.plot(tops, [(search.ranks <= top).mean() for top in tops], color=_BLUE, marker=".")
    axes.set(xlabel="Rank", ylabel="Mate found within the rank")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
