"""A real server on loopback, in a thread of the test's process or in a process of its own."""

import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
from scenes import command

from lineament.server.app import create_app
from lineament.server.listening import address_of, listen, server_for
from lineament.server.service import Service


def client_of(address):
    return httpx.Client(base_url=address, timeout=60, trust_env=False)


@contextmanager
def served(gallery, token=None, folders=(), port=0, **options):
    with listen("127.0.0.1", port) as listener:
        server = server_for(create_app(Service(gallery, crops=True, folders=folders), token, **options))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with client_of(address_of(listener)) as client:
                yield client
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@contextmanager
def serve_command(*arguments):
    """The process, and the address that it printed."""
    line = command("serve", *arguments, "--port", 0)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def files(**photos):
    return {field: (Path(photo).name, Path(photo).read_bytes()) for field, photo in photos.items()}
