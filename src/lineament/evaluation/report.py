"""One self-contained HTML page on a benchmark's run."""

import os
from collections.abc import Iterator
from html import escape

import numpy as np
from PIL import Image

from lineament.datasets.records import Benchmark, Sample
from lineament.drawing import html
from lineament.errors import PhotoError
from lineament.evaluation.charts import charts
from lineament.evaluation.embedding import SampleEmbedder
from lineament.evaluation.outcome import Outcome
from lineament.evaluation.published import published_for
from lineament.evaluation.scoring import NO_FACE

_WORST = 8
_STYLE = """
h2 { margin-top: 2rem } table { border-collapse: collapse; width: 100% }
th, td { text-align: right; padding: .3rem .7rem; border-bottom: 1px solid #ddd; font-variant-numeric: tabular-nums }
tbody { white-space: nowrap } th:first-child { text-align: left } thead th { vertical-align: bottom }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 1rem }
.charts img { width: 100% } .pairs { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem }
figure { margin: 0; width: 228px } figure div { display: flex; gap: 4px }
figure img, .none { width: 112px; height: 112px } .none { display: grid; place-items: center; background: #eee }
figcaption { font-size: 12px; overflow-wrap: anywhere }
"""


def render_report(
    protocol: str,
    facts: dict[str, object],
    benchmark: Benchmark,
    outcome: Outcome,
    embedders: tuple[SampleEmbedder, SampleEmbedder],
) -> bytes:
    listed = html.definitions({key.replace("_", " "): value for key, value in facts.items()})
    pictures = "".join(html.image(svg, "svg+xml", name) for name, svg in charts(outcome).items())
    body = f"""{listed}
<h2>Figures, in percent</h2>{_figures(protocol, outcome)}
{pictures and f'<h2>Curves</h2><div class="charts">{pictures}</div>'}
{"".join(_worst_pairs(benchmark, outcome, embedders))}"""
    return html.page(f"{protocol} with {facts['model']}", _STYLE, body)


def _figures(protocol: str, outcome: Outcome) -> str:
    published = published_for(protocol)
    head = "".join(f"<th>Published:<br>{escape(name)}</th>" for name in published)
    rows = []
    for figure in outcome.figures:
        ours = '<td colspan="2" class="note">too few to measure</td>'
        if estimate := figure.estimate:
            interval = f"{100 * estimate.low:.2f} to {100 * estimate.high:.2f}"
            ours = f"<td><b>{100 * estimate.value:.2f}</b></td><td>{interval}</td>"
        theirs = "".join(f"<td>{table.get((figure.metric, figure.at), '')}</td>" for table in published.values())
        rows.append(f"<tr><th>{figure.label}</th>{ours}{theirs}</tr>")
    note = "Intervals take pairs to be independent, so they are too narrow where many pairs share a person."
    if published:
        note += " Published figures were not measured here, and are for the full, undegraded benchmark."
    return (
        f"<table><thead><tr><th></th><th>This run</th><th>95% interval</th>{head}</tr></thead>"
        f'<tbody>{"".join(rows)}</tbody></table><p class="note">{note}</p>'
    )


def _worst_pairs(
    benchmark: Benchmark, outcome: Outcome, embedders: tuple[SampleEmbedder, SampleEmbedder]
) -> Iterator[str]:
    if not benchmark.pairs:
        return
    pairs, scores, samples = benchmark.pairs[0], outcome.scores[0], benchmark.samples
    shown = {member.template: samples[member.sample] for member in reversed(benchmark.members)}
    for heading, rows, sign in (
        ("Worst errors: different people with the highest scores", np.flatnonzero(~pairs.same), -1),
        ("Worst errors: the same person with the lowest scores", np.flatnonzero(pairs.same), 1),
    ):
        if not len(rows):
            continue
        yield f'<h2>{heading}</h2><div class="pairs">'
        for row in rows[np.argsort(sign * scores[rows], kind="stable")[:_WORST]]:
            sides = [shown[int(pairs.left[row])], shown[int(pairs.right[row])]]
            score = "No face" if scores[row] == NO_FACE else f"{scores[row]:.3f}"
            names = "<br>".join(escape(_name(sample)) for sample in sides)
            faces = "".join(map(_face, embedders, sides))
            yield f"<figure><div>{faces}</div><figcaption><b>{score}</b><br>{names}</figcaption></figure>"
        yield "</div>"
    if len(benchmark.members) > len(benchmark.templates):
        yield '<p class="note">A template is shown by its first face. The pairs are from the first split.</p>'


def _name(sample: Sample) -> str:
    return "/".join((sample.photo if isinstance(sample.photo, str) else sample.origin).split(os.sep)[-3:])


def _face(embedder: SampleEmbedder, sample: Sample) -> str:
    try:
        pixels = embedder.crop(sample).pixels
    except PhotoError:
        return '<span class="none">no face</span>'
    return html.jpeg(Image.fromarray(pixels), _name(sample))
