"""Films, documents and raw files made from pictures. The benchmarks use them too."""

import io
import math
from fractions import Fraction

import av
import numpy as np
import tifffile
from PIL import Image, ImageDraw


def write_film(path, timed_frames, *, codec="libx264", rotation=0, quality=23, tags=(), coding=(), **options):
    """From (seconds, picture) pairs. With a `rotation`, they are stored turned, and tagged to be turned back."""
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        usual = {"crf": str(quality), "preset": "veryfast"} if "264" in codec else {}
        stream = container.add_stream(codec, 25, usual | dict(coding))
        for number, (time, picture) in enumerate(timed_frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(picture, -rotation // 90)), "rgb24")
            if not number:
                stream.width, stream.height = frame.width, frame.height
                if "264" in codec:
                    stream.codec_context.time_base = Fraction(1, 1000)
                if rotation:
                    stream.set_display_rotation(rotation)
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def acted(parts, seconds, size=(640, 360), rate=25):
    """Frames in which each (portrait, start, end, left edge) sways a little before one plain wall."""
    for time in np.arange(0, seconds - 1e-6, 1 / rate):
        frame = Image.new("RGB", size, (120, 130, 140))
        for portrait, start, end, left in parts:
            if start <= time + 1e-6 < end:
                frame.paste(portrait, (left + round(12 * math.sin(2 * time)), 40 + round(6 * math.cos(3 * time))))
        yield time, np.asarray(frame)


def write_dng(path, picture, preview_width, orientation=1):
    """A Bayer mosaic of a picture as it is stored, after a preview of it."""
    linear = ((np.asarray(picture) / 255) ** 2.2 * 4095).astype(np.uint16)
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    preview = picture.resize((preview_width, preview_width * picture.height // picture.width))
    to_camera = [3240, -1537, -499, -969, 1876, 42, 56, -204, 1057]  # sRGB's, from XYZ
    about = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Made"),
        (274, "H", 1, orientation),
        (50721, "2i", 9, [part for value in to_camera for part in (value, 1000)]),
        (50728, "2I", 3, (1,) * 6),
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(path) as file:
        file.write(np.asarray(preview), subfiletype=1, subifds=1, extratags=about, metadata=None)
        file.write(mosaic, photometric="cfa", subfiletype=0, extratags=pattern, metadata=None)
    return path


def locked_pdf():
    """Its encryption dictionary fits no password."""
    file = io.BytesIO()
    Image.new("RGB", (50, 50)).save(file, "PDF")
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /ID [<00> <00>]" % ((b"11" * 32,) * 2)
    return file.getvalue().replace(b"trailer\n<<", b"trailer\n<<" + lock)


def pdf_with(picture, place):
    """A page of text and a box, whose picture is in a `stamp`, a form's `field` or a `pattern`; or is `unused`."""

    def stream(entries, content):
        return b"<< %s /Length %d >>\nstream\n%s\nendstream" % (entries, len(content), content)

    picture.save(jpeg := io.BytesIO(), "JPEG", quality=95)
    image = b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode"
    holder = (
        b"/PatternType 1 /PaintType 1 /TilingType 1 /XStep 100 /YStep 100" if place == "pattern" else b"/Subtype /Form"
    )
    kind = {"stamp": b"/Stamp", "field": b"/Widget /FT /Btn /Ff 65536 /T (photo)"}.get(place)
    note = b"/Annots [<< /Subtype %s /F 4 /Rect [100 500 200 600] /AP << /N 5 0 R >> >>]" % kind if kind else b""
    fill = b"/Pattern cs /P scn" if place == "pattern" else b"0.5 g"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R %s /Resources << "
        b"/Pattern << /P 5 0 R >> /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>" % note,
        stream(b"", b"BT /F 14 Tf 50 700 Td (A page of words) Tj ET %s 100 500 100 100 re f" % fill),
        stream(holder + b" /BBox [0 0 100 100] /Resources << /XObject << /I 6 0 R >> >>", b"100 0 0 100 0 0 cm /I Do"),
        stream(image % picture.size, jpeg.getvalue()),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer << /Root 1 0 R >>\n%%EOF\n"


def with_hand(timed_frames, box, start, rest, offset=(0, 0)):
    """Draw a hand that rises over the face in `box` at `start`, stays for `rest` seconds, and drops again."""
    size, skin = box[2] - box[0], None
    x, y = (box[0] + box[2]) / 2 + offset[0] * size, (box[1] + box[3]) / 2 + offset[1] * size
    for time, frame in timed_frames:
        skin = skin or tuple(np.median(frame[int(box[1]) : int(box[3]), int(box[0]) : int(box[2])], (0, 1)).astype(int))
        top = y + 12 * size * max(start - time, time - start - rest, 0)
        pen = ImageDraw.Draw(picture := Image.fromarray(frame))
        dark = tuple(int(0.7 * value) for value in skin)
        pen.ellipse((x - 0.4 * size, top, x + 0.4 * size, top + size), skin, dark)
        for left in x + size * np.arange(-0.4, 0.39, 0.2):
            pen.rounded_rectangle((left, top - 0.5 * size, left + 0.18 * size, top + 0.3 * size), 9, skin, dark)
        yield time, np.asarray(picture)
