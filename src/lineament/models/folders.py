"""Write a model folder, so that it appears whole or not at all."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineament.errors import LineamentError, reason
from lineament.models.cards import ModelFile


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    draft = folder.absolute().with_name(f".lineament-{secrets.token_hex(6)}.part")
    try:
        # A gallery may be bound to the model that is there.
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise LineamentError(
                f"{folder}: already exists", code="already_exists", advice="delete it, or give a new `output`"
            )
        draft.mkdir(parents=True)
        yield draft
        draft.replace(folder.absolute())
    except OSError as error:
        raise LineamentError(f"{folder}: cannot write: {reason(error)}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def save_file(draft: Path, name: str, content: bytes) -> ModelFile:
    (draft / name).write_bytes(content)
    return ModelFile(name=name, sha256=hashlib.sha256(content).hexdigest(), folder=draft)
