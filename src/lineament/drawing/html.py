"""The parts that every self-contained HTML page is made of."""

import base64
import io
from collections.abc import Mapping
from html import escape

from PIL import Image

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2330; max-width: 1040px; margin: 2rem auto; padding: 0 1rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem } dt, .note { color: #5b6272 }
dd { margin: 0; overflow-wrap: anywhere }
"""


def page(title: str, style: str, body: str) -> bytes:
    """Wrap the HTML `body` in a page that can load nothing and run nothing."""
    text = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lineament: {escape(title)}</title><style>{_STYLE}{style}</style>
<h1>{escape(title)}</h1>{body}
</html>"""
    return text.encode(errors="backslashreplace")


def definitions(facts: Mapping[str, object]) -> str:
    return f"<dl>{''.join(f'<dt>{escape(key)}</dt><dd>{escape(str(value))}</dd>' for key, value in facts.items())}</dl>"


def image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'


def jpeg(picture: Image.Image, description: str) -> str:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return image(file.getvalue(), "jpeg", description)
