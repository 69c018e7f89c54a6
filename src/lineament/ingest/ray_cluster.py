"""Analyse files on a Ray cluster whose workers see them at the same paths. Only the driver touches the database."""

import hashlib
import ipaddress
import logging
import os
import pickle
import secrets
import socket
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lineament.config import Config
from lineament.errors import LineamentError, PhotoError, reason, require_extra
from lineament.ingest.analyse import analyse, completed, whole_path
from lineament.ingest.records import Analysis, Task
from lineament.jobs.parallel import usable_cores
from lineament.media.files import file_sha256
from lineament.recognizer import shared_recognizer

LOCAL = "local"
_TOKEN = secrets.token_hex()  # one for the process, since Ray keeps the first that it reads
_RETRIES, _CONNECT_SECONDS = 3, 10
_TASKS_A_CORE = 3  # under way at once, so that a worker never waits for the driver
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # whatever its name, this is its effect on any system


class Cluster:
    def __init__(self, ray: Any, address: str, config: Config) -> None:
        self._ray, self._address = ray, address
        self.threads = max(_TASKS_A_CORE * int(ray.cluster_resources().get("CPU", 1)), 2)
        paths = {
            name: os.path.abspath(path)
            for name in ("model", "calibration")
            if (path := getattr(config, name)) and os.path.exists(path)
        }
        self._config = replace(config, threads=1, **paths)
        self._remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_entry_point())

    def analyse(self, task: Task, check: Callable[[], None]) -> Analysis:
        pending = self._remote.remote(release(), pickle.dumps((task, self._config)))
        try:
            while not self._ray.wait([pending], timeout=1)[0]:
                check()
            outcome = self._ray.get(pending)
        except self._ray.exceptions.WorkerCrashedError:
            raise PhotoError(task.photo, f"a worker died on it {_RETRIES + 1} times") from None
        except self._ray.exceptions.RayError as error:
            raise LineamentError(
                f"{self._address}: the cluster failed; scan again to resume ({reason(error)})"
            ) from None
        if isinstance(outcome, str):
            raise LineamentError(f"{self._address}: {outcome}")
        if isinstance(outcome, LineamentError):
            raise outcome
        return replace(outcome, task=task)  # type: ignore[no-any-return]


@cache
def release() -> str:
    """The version, with a digest of the code that makes what is sent, since clones of one version may differ."""
    package = Path(__file__).parents[1]
    files = sorted(path for part in ("faces", "ingest", "media") for path in package.glob(f"{part}/*.py"))
    code = b"".join(path.read_bytes().replace(b"\r", b"") for path in files)
    return f"{version('lineament')} ({hashlib.sha256(code).hexdigest()[:8]})"


def work(packed: bytes) -> Analysis | LineamentError:
    """Analyse a task on a worker. What it unpickles comes from the user's own driver."""
    task, config = pickle.loads(packed)
    try:
        try:
            is_seen = file_sha256(whole_path(task)) == task.sha256
        except PhotoError:
            is_seen = False
        if not is_seen:
            raise PhotoError(task.photo, f"the worker on {socket.gethostname()} cannot see this file at the same path")
        seen = analyse(task, engine := shared_recognizer(config).engine)
        return completed(seen, engine.embed(seen.waiting), engine)
    except LineamentError as error:
        return type(error)(*error.args)


def _entry_point() -> Callable[[str, bytes], object]:
    """Make the function that workers run. It is nested, so it travels whole to a worker with another Lineament."""

    def entry(wanted: str, packed: bytes) -> object:
        import os
        import socket

        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
        try:
            from lineament.ingest import ray_cluster

            held = ray_cluster.release()
        except ImportError:
            held = "in a release that cannot work here, or not at all"
        if held != wanted:
            return f"the worker on {socket.gethostname()} has Lineament {held}, and this is {wanted}; install the same"
        return ray_cluster.work(packed)

    return entry


@contextmanager
def quiet_ray(*, loopback: bool) -> Iterator[Any]:
    """Import Ray with no usage reports."""
    with patch.dict(os.environ, _QUIET | (_LOOPBACK_ONLY if loopback else {})), warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        import ray

        yield ray


@contextmanager
def deaf_proxy() -> Iterator[dict[str, str]]:
    """The variables for a proxy that never answers. Whatever its settings, Ray asks for cloud metadata by HTTP."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield {"http_proxy": f"http://127.0.0.1:{deaf.getsockname()[1]}", "no_proxy": "127.0.0.1,localhost"}


@contextmanager
def connected(address: str, config: Config) -> Iterator[Cluster]:
    """Connect to a cluster. If this process is on one already, that one is used, and left running."""
    require_extra("ray", "ray", "scanning on a cluster")
    is_loopback = address == LOCAL or (address != "auto" and _reach(address))
    # Our own cluster is given a token, or Ray would save one in the user's home.
    token = {"RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or _TOKEN} if address == LOCAL else {}
    with patch.dict(os.environ, token), quiet_ray(loopback=is_loopback) as ray, deaf_proxy() as proxy:
        if is_ours := not ray.is_initialized():
            if address == LOCAL and not ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback:
                raise LineamentError(
                    "local: Ray was imported earlier, and would listen on the network; "
                    f"call ray.init() yourself, or set {next(iter(_LOOPBACK_ONLY))}=0 before importing it"
                )
            own = {
                "num_cpus": config.threads or usable_cores(),
                "num_gpus": 0,
                "object_store_memory": 2**28,
                "include_dashboard": False,
            }
            try:
                with patch.dict(os.environ, proxy if address == LOCAL else {}):  # for the processes that it starts
                    ray.init(
                        address, logging_level=logging.CRITICAL, log_to_driver=False, **own if address == LOCAL else {}
                    )
            except (OSError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
                raise LineamentError(
                    f"{address}: cannot join the Ray cluster: {' '.join(str(error).split())[:300]}"
                ) from None
        try:
            yield Cluster(ray, address, config)
        finally:
            if is_ours:
                ray.shutdown()


def _reach(address: str) -> bool:
    """Check that a cluster answers, as Ray would try for many minutes. Says whether it is on loopback."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS) as connection:
            return connection.getpeername()[0] in ("127.0.0.1", "::1")
    except OSError as error:
        raise LineamentError(f"{address}: cannot reach the Ray cluster: {reason(error)}") from None
    except (ValueError, OverflowError):
        raise LineamentError(f"{address}: a Ray address is HOST:PORT, auto or local") from None
