"""The files that `pin.py` made of each release. They are never written again."""

import json
import tarfile
from pathlib import Path

from tests.support.process import Service


class Pinned:
    def __init__(self, commit):
        self.commit, self.folder = commit, Path(__file__).with_name(commit)
        self.kept = self.read("kept.json")
        self.games, self.tokens = self.kept["games"], self.kept["tokens"]

    def read(self, name):
        return json.loads((self.folder / name).read_text("utf-8"))

    def unpack(self, folder, **settings):
        """Today's service on the release's data folder, not yet started."""
        with tarfile.open(self.folder / "data.tar.gz") as packed:
            packed.extractall(folder, filter="data")
        return Service(folder, workers=1, **settings)

    def restore(self, folder, **settings):
        """Today's service on a store that it has filled from the release's backup."""
        service = Service(folder, workers=1, **settings)
        restored = service.war("restore", self.folder / "store.backup")
        assert restored.returncode == 0, restored.stderr
        return service


RELEASES = [Pinned(path.parent.name) for path in sorted(Path(__file__).parent.glob("*/kept.json"))]


def holds(now, then):
    """Whether all that a reply had is still in it. Newer fields may stand beside."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then
