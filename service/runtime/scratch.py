"""The temporary folder in which a node's workers keep their metrics."""

import errno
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
        removed = not self.path.is_dir()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.path.stat().st_uid != os.getuid():
            raise PermissionError(errno.EPERM, "another user has made it", str(self.path))
        return removed
