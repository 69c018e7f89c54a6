"""Find a model's file, in the user's folder or from the Hugging Face hub, and check it."""

import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from lineament.errors import ModelError, reason
from lineament.media.output_files import replacing
from lineament.models.cards import BUILTIN, MINILM, SFACE, YUNET, ModelFile
from lineament.models.other_encoders import BUFFALO_S, LARGER

FOLDER_VARIABLE = "LINEAMENT_MODELS"


def on_disk(file: ModelFile) -> Path | None:
    """Where the file is, whether sound or not. Makes no connection."""
    return _in_a_folder(file) or _in_hub_cache(file)


def is_intact(file: ModelFile, path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error


def obtain(files: Iterable[ModelFile], patience: float = 10) -> list[Path]:
    """A checked path for each file. Downloads those that are not on disk, if the hub answers in `patience` seconds."""
    files = list(files)
    paths = [_checked_copy(file) for file in files]
    for index, file in enumerate(files):
        if paths[index] is None:
            try:
                paths[index] = _download(file, patience)
            except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
                missing = [file for file, path in zip(files, paths, strict=True) if path is None]
                raise _not_downloaded(missing, reason(error)) from error
    return [path for path in paths if path]


def fill_folder(folder: Path, files: Iterable[ModelFile]) -> None:
    """Put a checked copy of each file in `folder`, and leave the sound copies that it holds."""
    wanted = [file for file in files if not ((folder / file.name).is_file() and is_intact(file, folder / file.name))]
    for file, source in zip(wanted, obtain(wanted), strict=True):
        with replacing(folder / file.name, make_folder=True) as copy, source.open("rb") as original:
            shutil.copyfileobj(original, copy)


def _checked_copy(file: ModelFile) -> Path | None:
    if path := _in_a_folder(file):
        if not is_intact(file, path):
            raise ModelError(f"{path}: damaged, its sha256 is not {file.sha256}; delete it or copy it again")
        return path
    path = _in_hub_cache(file)
    return path if path and is_intact(file, path) else None


def _in_a_folder(file: ModelFile) -> Path | None:
    if file.folder:
        return file.folder / file.name
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and os.path.isfile(path := Path(folder).expanduser() / file.name):
        return path
    return None


def _in_hub_cache(file: ModelFile) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for revision in _revisions(file) if file.repository else ():
        cached = try_to_load_from_cache(file.repository or "", file.hub_name or file.name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
    return None


def _revisions(file: ModelFile) -> list[str]:
    """The revisions to try: the pinned one first, since `main` may change. A mirror may serve only `main`."""
    return [file.revision, "main"] if file.revision else ["main"]


def _download(file: ModelFile, patience: float) -> Path:
    from huggingface_hub.errors import HfHubHTTPError

    *pinned, last = _revisions(file)
    for revision in pinned:
        with suppress(HfHubHTTPError, ModelError):
            return _download_revision(file, revision, patience)
    return _download_revision(file, last, patience)


def _download_revision(file: ModelFile, revision: str, patience: float) -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    assert file.repository, "a file of a model folder is never downloaded"
    name = file.hub_name or file.name
    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # a line for each retry would bury our message
    # Ask once first: with no network, the download would retry for half a minute.
    _within(patience, partial(get_hf_file_metadata, hf_hub_url(file.repository, name, revision=revision)))
    path = Path(hf_hub_download(file.repository, name, revision=revision, force_download=True))
    if not is_intact(file, path):
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        raise ModelError(f"{file.name} arrived with the wrong sha256")
    return path


def _within(seconds: float, request: Callable[[], object]) -> None:
    """Make a request with a deadline. A socket's timeout covers neither a name's lookup nor all its addresses."""
    outcome: Future[object] = Future()

    def ask() -> None:
        try:
            outcome.set_result(request())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise TimeoutError(f"the hub did not answer within {seconds:g} seconds")
    outcome.result()


def _not_downloaded(missing: list[ModelFile], cause: str) -> ModelError:
    names = " and ".join(
        f"{file.name} ({f'{file.hub_name} ' if file.hub_name else ''}from huggingface.co/{file.repository})"
        for file in missing
    )
    folder = os.environ.get(FOLDER_VARIABLE)
    where = f"{folder}, the folder in {FOLDER_VARIABLE}" if folder else f"a folder and set {FOLDER_VARIABLE} to it"
    builtin_serves = {YUNET.file, SFACE.file}.issuperset(missing)
    offer = f'; `model="{BUILTIN}"` needs no download, and is for research only'
    return ModelError(
        f"cannot download the models ({cause}). Put {names} in {where}",
        code="download_failed",
        advice="`download_models` fills such a folder on a connected machine" + offer * builtin_serves,
        builtin_serves=builtin_serves,
        models=[card.name for card in (MINILM, BUFFALO_S, *LARGER) if set(card.files) & set(missing)],
    )
