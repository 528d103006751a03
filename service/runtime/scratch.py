"""The temporary folder in which a node's workers keep their metrics."""

import os
import shutil
import tempfile
from pathlib import Path


class Scratch:
    def __enter__(self) -> "Scratch":
        self.path = Path(tempfile.mkdtemp(prefix="war-metrics-"))
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def restore(self) -> bool:
        """Makes the folder again if a cleaner has removed it. Returns whether one had."""
        if self.path.is_dir() and self.path.stat().st_uid == os.getuid():
            return False
        self.path.mkdir(mode=0o700, parents=True)
        return True
