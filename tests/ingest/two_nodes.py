"""Scans on a Ray cluster of two nodes. test_ray.py runs this in a network namespace that has loopback alone."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import psutil
from scenes import command

from lineament import Config, Gallery, LineamentError
from lineament.ingest import ray_cluster as cluster


def kill_a_busy_worker():
    for _ in range(3000):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if re.match("ray::.*entry", "".join(process.cmdline())):
                    process.kill()
                    return True
        time.sleep(0.01)
    return False


def scan(name, photos, address):
    with Gallery(name, Config()) as gallery:
        try:
            return [(Path(one.photo).name, one.notes[0]) for one in gallery.scan_each(photos, ray=address) if one.notes]
        except LineamentError as error:
            return str(error)


def main(photos):
    found, os.environ["RAY_AUTH_TOKEN"] = {}, secrets.token_hex()
    with cluster.quiet_ray(loopback=True) as ray, cluster.deaf_proxy() as proxy, patch.dict(os.environ, proxy):
        from ray.cluster_utils import Cluster

        nodes, small = Cluster(), {"num_cpus": 1, "object_store_memory": 2**27, "include_dashboard": False}
        nodes.add_node(**small), nodes.add_node(**small)
        try:
            # The driver is killed once it has stored something, and the next loses a worker.
            line = command("scan", "resumed.db", photos, "--ray", nodes.address, "--json")
            with subprocess.Popen(line, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as driver:
                driver.stdout.readline()
                driver.kill()
            with subprocess.Popen(line, stdout=subprocess.DEVNULL) as driver:
                found["killed"] = kill_a_busy_worker()
            found["resumed"] = driver.returncode

            ray.init(nodes.address, log_to_driver=False)
            found["nodes"] = [node["NodeManagerAddress"] for node in ray.nodes()]
            # A path under /proc/self is the driver's alone.
            with Path(photos, "both.jpg").open("rb") as file:
                os.dup2(file.fileno(), 900)
                Path("private.jpg").symlink_to("/proc/self/fd/900")
                found["unseen"] = scan("unseen.db", "private.jpg", nodes.address)
            with patch.object(cluster, "release", lambda: "0.0.1"):
                found["other"] = scan("other.db", photos, nodes.address)
        finally:
            ray.shutdown()
            nodes.shutdown()
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
