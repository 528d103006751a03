"""Load from wrk, on loopback."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

CONNECTIONS = 32

_SCRIPTS = Path(__file__).with_name("wrk")


class Load(NamedTuple):
    requests: int
    per_second: float
    p99_ms: float


def wrk(
    url: str,
    script: str,
    seconds: int,
    *arguments: object,
    connections: int = CONNECTIONS,
    shared: bool = False,
) -> Load:
    """A script's state is its thread's, so each connection has a thread unless it is `shared`."""
    command = [
        "wrk",
        f"-t{1 if shared else connections}",
        f"-c{connections}",
        f"-d{seconds}s",
        "--timeout",
        "30s",
    ]
    command += ["-s", f"{script}.lua", url, "--", *map(str, arguments)]
    output = subprocess.run(
        command, cwd=_SCRIPTS, capture_output=True, text=True, check=True
    ).stdout
    totals = re.search(r"totals (\d+) (\d+) (\d+) (\d+)", output)
    if totals is None or int(totals[4]):
        raise RuntimeError(f"Not every request succeeded:\n{output}")
    requests, microseconds, p99, _ = map(int, totals.groups())
    return Load(requests, requests / microseconds * 1e6, p99 / 1000)
