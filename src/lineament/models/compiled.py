"""Keep compiled models between runs. Compiling takes most of a short command's time."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lineament.errors import LineamentError
from lineament.media.output_files import cache_folder, replacing
from lineament.models.openvino_import import ov


def compile_cached(
    core: ov.Core, build: Callable[[], ov.Model], recipe: str, config: dict[str, object]
) -> ov.CompiledModel:
    """Compile a model, or load it from the cache. `recipe` must tell apart every graph that `build` could give."""
    machine = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    code = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("graph.py", "rewrites.py", "runtime.py"))
    key = hashlib.sha256(repr((recipe, config, machine, ov.get_version())).encode() + code).hexdigest()
    path = cache_folder() / "compiled" / key[:32]
    with suppress(OSError, RuntimeError), path.open("rb") as file:
        checksum, blob = file.read(32), file.read()
        if hashlib.sha256(blob).digest() == checksum:
            return core.import_model(io.BytesIO(blob), "CPU", config)

    compiled = core.compile_model(build(), "CPU", config)
    with suppress(LineamentError), replacing(path, make_folder=True) as file:
        blob = compiled.export_model().getvalue()
        file.write(hashlib.sha256(blob).digest() + blob)
    return compiled
