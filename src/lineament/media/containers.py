"""Let FFmpeg tell what a file holds from its content alone, with no means to open another file or an address."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

from lineament.errors import PhotoError, reason
from lineament.media.files import File, media_library, name_of, open_file

_NOT_FILM = {
    *("concat", "dash", "hls", "imf", "sdp", "vobsub", "webm_dash_manifest"),  # lists of other files
    *("adf", "bin", "idf", "tty", "xbin"),  # text, which FFmpeg would draw
    *("mjpeg", "mpjpeg"),  # any archive or letter that holds a photo
    *("aac", "aiff", "flac", "mp3", "wav"),  # sound, which is slow to open
}
_GLANCE = 4096  # bytes, which tell nearly any format


@cache
def _formats(library: Any) -> str:
    return ",".join(sorted(library.formats_available - _NOT_FILM))


@contextmanager
def open_container(source: File, *, glance: bool = False) -> Iterator[Any]:
    """Open a file for FFmpeg. At a `glance`, its format must show near its start."""
    library, name = media_library("av", source, "a video"), name_of(source)

    def refuse(*_: object) -> None:
        raise PermissionError

    options = {"protocol_whitelist": "none", "format_whitelist": _formats(library)}
    with open_file(source) as file:
        if glance and file.read(12)[8:] != b"CDXA":  # a Video CD starts with empty sectors
            options["formatprobesize"] = str(_GLANCE)
        file.seek(0)
        try:
            container = library.open(
                _nameless(file), "r", container_options=options, metadata_errors="replace", io_open=refuse
            )
        except (library.FFmpegError, OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or reason(error)
            raise PhotoError(name, f"not a readable video: truncated or damaged ({cause})") from error
        with container:
            yield container


def picture_stream(container: Any) -> Any:
    """The first stream of pictures that is no cover and can be decoded, or None."""
    streams = (one for one in container.streams.video if one.disposition.attached_pic not in one.disposition)
    return next((one for one in streams if one.codec_context), None)


def _nameless(file: io.BufferedIOBase) -> Any:
    """FFmpeg would go by the name, and take a.txt for a film of text."""

    def seek(offset: int, whence: int) -> int:
        try:
            return file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # PyAV would print it
            return -1

    return SimpleNamespace(read=file.read, seek=seek, tell=file.tell)


def converted(frame: Any, form: str, width: int | None = None, height: int | None = None) -> Any:
    """A frame in another pixel format or size."""
    # PyAV keeps a scaler for each thread that calls it. If that has threads of its own, a forked process hangs.
    return frame.reformat(width, height, form, threads=1)
