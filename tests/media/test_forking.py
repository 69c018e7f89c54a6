import subprocess
import sys

import av
import numpy as np
import pytest
from made_media import write_film

# A fork frees what other threads kept for themselves. Freeing anything that has threads of its own waits for ever.
FORKED = """
import gc, os, signal, sys, threading, time
from lineament.media.pictures import picture_at

def read():
    return picture_at(sys.argv[1], None, None).fitted(64).shape

gc.disable()
read()
has_read = threading.Event()
threading.Thread(target=lambda: (read(), has_read.set(), time.sleep(60)), daemon=True).start()
has_read.wait()
if not (child := os.fork()):
    gc.collect()
    print(read(), flush=True)
    os._exit(0)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(20)
print(os.wait()[1])
"""


def film(folder):
    return write_film(folder / "a.mp4", [(number / 25, np.zeros((480, 640, 3), np.uint8)) for number in range(9)])


def scan(folder):
    encoder = av.CodecContext.create("dpx", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 640, 480, "rgb24"
    (packet,) = encoder.encode(av.VideoFrame.from_ndarray(np.zeros((480, 640, 3), np.uint8)))
    (folder / "a.dpx").write_bytes(bytes(packet))
    return folder / "a.dpx"


@pytest.mark.parametrize("written", [film, scan])
def test_a_process_forks_while_a_thread_that_used_ffmpeg_lives(tmp_path, written):
    ran = subprocess.run([sys.executable, "-c", FORKED, written(tmp_path)], capture_output=True, text=True, timeout=90)
    assert ran.stdout.splitlines() == ["(48, 64, 3)", "0"], ran.stderr
