"""Pictures that Pillow lacks: JPEG XL, and those that only FFmpeg reads, such as a film scanner's DPX."""

import mmap

from PIL import Image

from lineament.errors import PhotoError
from lineament.media.containers import converted, open_container, picture_stream
from lineament.media.files import MAX_PIXELS, File, check_size, media_library, name_of, open_file, too_large
from lineament.media.stills import from_samples

JPEG_XL = b"\xff\x0a", b"\0\0\0\x0cJXL "


def read_rare(source: File) -> Image.Image:
    with open_file(source) as file:
        if file.read(8).startswith(JPEG_XL):
            file.seek(0)
            return _jpeg_xl(source, file.read())
    with open_container(source) as container:
        if not (stream := picture_stream(container)):
            raise PhotoError(name_of(source), "holds no picture that can be decoded")
        check_size(name_of(source), stream.width, stream.height)
        if stream.codec_context.name == "exr":  # which holds linear light
            stream.codec_context.options = {"apply_trc": "iec61966_2_1"}
        return from_samples(converted(next(container.decode(stream)), "rgb48le").to_ndarray())


def _jpeg_xl(source: File, content: bytes) -> Image.Image:
    library = media_library("imagecodecs", source, "a JPEG XL file")
    # The library tells no size before it decodes, but refuses a buffer that is too small. Pages cost nothing unused.
    room = mmap.mmap(-1, 6 * MAX_PIXELS)
    try:
        samples = library.jpegxl_decode(content, index=0, out=room)
    except ValueError as error:
        raise too_large(name_of(source)) from error
    check_size(name_of(source), *samples.shape[1::-1])
    return from_samples(samples)
