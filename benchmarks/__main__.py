"""make bench, or for some parts only: make bench ARGS="flips events"."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    bulk,
    clients,
    disputes,
    events,
    flips,
    million,
    neighbour,
    past,
    results_log,
    scale,
    sizes,
    tournaments,
    waits,
    watching,
)
from tests.support.redis_server import program

PARTS = {
    "flips": flips,
    "clients": clients,
    "events": events,
    "waits": waits,
    "bulk": bulk,
    "sizes": sizes,
    "million": million,
    "scale": scale,
    "disputes": disputes,
    "past": past,
    "log": results_log,
    "tournaments": tournaments,
    "neighbour": neighbour,
    "watching": watching,
}

parser = argparse.ArgumentParser("make bench")
parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
chosen = parser.parse_args().parts or list(PARTS)
if unknown := set(chosen) - PARTS.keys():
    parser.error(f"there is no part called {unknown.pop()}")
if {"flips", "clients", "scale", "watching", "log"} & set(chosen) and not shutil.which("wrk"):
    sys.exit("The load comes from wrk. Install it: apt-get install wrk, or brew install wrk.")

redis = program()
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
    f"{redis.name} {'.'.join(map(str, redis.version))}. Medians, with the range in brackets."
)
for name in chosen:
    print(f"\n== {PARTS[name].__doc__.splitlines()[0]}", flush=True)
    with tempfile.TemporaryDirectory(prefix="war-bench-") as folder:
        PARTS[name].run(Path(folder))
