"""Read an album's folder as a visitor, or someone who pries, would."""

import base64
import io
from pathlib import Path

import lxml.html
from PIL import Image


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def parsed(path):
    return lxml.html.fromstring(Path(path).read_text("utf-8"))


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def all_text(folder):
    """Every name of a file, and every byte of one that is not a picture."""
    files = contents(folder)
    return "\n".join([*files, *(content.decode() for name, content in files.items() if not name.endswith(".jpg"))])


def reachable(folder):
    """The files that can be reached from index.html. A link that leads nowhere, or out of the folder, fails."""
    root, seen, pending = Path(folder).resolve(), set(), [Path(folder).resolve() / "index.html"]
    while pending:
        if (path := pending.pop()) not in seen:
            assert path.is_file(), path
            seen.add(path)
            links = parsed(path).xpath("//@href | //@src | //@action") if path.suffix == ".html" else ()
            targets = (link.partition("#")[0] for link in links if link != "data:,")
            pending += [(path.parent / target).resolve() for target in targets if target]
    return {str(path.relative_to(root)) for path in seen}


def photo_pages(folder):
    return [parsed(path) for path in sorted(Path(folder).glob("photos/*/*.html"))]


def names_on(page):
    """The names in a photo's key, in its order."""
    return page.xpath("//div[@class='key']//bdi/text()")


def pictures_in(element):
    """The pictures that a sheet holds."""
    sources = element.xpath(".//img/@src")
    return [Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))) for source in sources]
