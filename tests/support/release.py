"""The source of a released commit, so that a test can run its real nodes and commands.

    Service(folder, source=release.source("19ad3aa"), redis_url=redis.url)

The release runs on the libraries that are installed for today's code.
"""

import io
import subprocess
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGES = ("events", "projections", "service")
_ROOT = Path(__file__).parents[2]


def source(commit):
    """A folder with the commit's packages and docs. Tests share it, so none may change it."""
    return Path(_unpacked(commit).name)


@cache
def _unpacked(commit):
    command = ["git", "archive", commit, *PACKAGES, "docs"]
    archived = subprocess.run(command, cwd=_ROOT, capture_output=True)
    assert archived.returncode == 0, f"This needs git's whole history: {archived.stderr.decode()}"
    folder = TemporaryDirectory(prefix=f"war-{commit}-")
    with tarfile.open(fileobj=io.BytesIO(archived.stdout)) as packed:
        packed.extractall(folder.name, filter="data")
    return folder
