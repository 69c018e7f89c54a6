"""One printable page on a comparison: what was compared, what was found, how, and what it cannot show."""

import os
from collections.abc import Mapping, Sequence
from html import escape

from PIL import Image

from lineament.drawing import html
from lineament.drawing.boxes import GREEN, draw_boxes
from lineament.drawing.explanation import draw_regions, headline
from lineament.matching import wording
from lineament.media.files import file_sha256, name_of
from lineament.media.photos import PhotoSource, in_memory
from lineament.media.pictures import picture_of
from lineament.media.subtitles import moment_of
from lineament.results import Face, Verification

Exhibits = Sequence[tuple[PhotoSource, Face]]  # each photo's path, and the face chosen in it

_PHOTO_SIDE = 720
_STYLE = """
@page { margin: 11mm } @media print { body { font-size: 8.2pt; line-height: 1.3; margin: 0; padding: 0 } }
h1 { font-size: 1.5em; margin: 0 } h2 { font-size: 1.15em; margin: .8em 0 .2em; break-after: avoid }
p, ul, dl { margin: .3em 0 }
.finding { border: 2px solid; padding: .2em .8em; margin-top: .5em } .finding h2 { font-size: 1.4em; margin-top: .2em }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(20em, 1fr)); gap: 0 1.5em }
figure { margin: 0 0 .5em; break-inside: avoid } figcaption { font-size: .85em; overflow-wrap: anywhere }
figure div { display: flex; gap: .5em; align-items: end } figure img { max-height: 11em; max-width: 65% }
figure img + img { height: 7em } .why img { width: 100%; max-width: 62em }
"""
_LIMITS = (
    "A score is not the probability that these are one person, and neither is the likelihood ratio. That also depends "
    "on all the other evidence, and on how many people were compared before these two were chosen.",
    "The rates are for unrelated people, and are averages. Relatives, and above all twins, score higher than they say.",
    "One person's photos score lower when taken many years apart, above all where one is from childhood.",
    "Damage in the calibration was simulated. Faces of a kind or a group that it holds few of may match more often.",
    "Nothing here shows that a photo is genuine, unedited, or of a live person. Have a person examine the photos too.",
)


def render_comparison(result: Verification, sides: tuple[Exhibits, Exhibits], method: Mapping[str, object]) -> bytes:
    sentences = "".join(f"<p>{escape(text)}</p>" for text in (result.meaning, result.note) if text)
    exhibits = (
        f"<section><h2>{name}</h2>{''.join(_exhibit(*each) for each in side)}</section>"
        for name, side in zip("AB", sides, strict=True)
    )
    why = "<p>This model's score cannot be split into regions.</p>"
    if result.explanation:
        why = f'<div class="why">{html.jpeg(draw_regions(result.explanation), "The regions that made the score")}</div>'
    return html.page(
        "Comparison of two faces",
        _STYLE,
        f'<section class="finding"><h2>{headline(result)}</h2>{sentences}{html.definitions(_figures(result))}</section>'
        f'<div class="sides">{"".join(exhibits)}</div><h2>What made the score</h2>{why}'
        f"<h2>Method</h2>{html.definitions(method)}"
        f"<h2>Limits</h2><ul>{''.join(f'<li>{escape(limit)}</li>' for limit in _LIMITS)}</ul>",
    )


def _figures(result: Verification) -> dict[str, str]:
    ratio, bounded = float(f"{result.likelihood_ratio:.2g}"), "likelihood_ratio" in result.beyond_data
    return {
        "Score": f"{result.score:.3f}, a cosine, where this pair needs {result.threshold:.3f}",
        "False match rate asked for": wording.one_in(result.fmr),
        "Likelihood ratio": f"{ratio:,.9g}{', the limit of what was measured' * bounded}",
    }


def _exhibit(source: PhotoSource, face: Face) -> str:
    photo, file = picture_of(source, face), in_memory(source)
    digest = file_sha256(file) if isinstance(file, str | bytes | os.PathLike) else photo.sha256()
    place = f"{[round(edge) for edge in face.box]} {moment_of(face)}".strip()
    whole = draw_boxes(photo, [(face.box, "", GREEN)])
    whole.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
    faults = f" ({wording.faults(face.reasons)})" if face.reasons else ""
    lines = (
        f"{photo.width} x {photo.height} pixels; face at {place}; quality {face.quality:.2f}{faults}",
        f"SHA-256 {digest.hex()}",
    )
    pictures = html.jpeg(whole, "The photo") + html.jpeg(Image.fromarray(face.crop), "The face as it was compared")
    caption = f"<b>{escape(os.path.basename(name_of(source)))}</b><br>{'<br>'.join(map(escape, lines))}"
    return f"<figure><div>{pictures}</div><figcaption>{caption}</figcaption></figure>"
