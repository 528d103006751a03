"""`aics-witness`, a witness that we did not write.

It needs Python 3.12, so `python -m tests.support.witness FOLDER` installs it with one of its own,
from conda-forge. Put FOLDER/programs on PATH.
"""

import asyncio
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from service.runtime import children
from tests.browser.programs import required_program
from tests.support.redis_server import free_port
from tests.support.waiting import eventually


class Witness:
    def __init__(self, folder):
        program = required_program(["aics-witness"], "tests/support/witness.py installs it.")
        self._program, self._config = program, ["--config", str(folder / "witness.json")]
        self._address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self._address}"
        made = self._run("init", "--name", "witness.example", "--listen", self._address)
        self.key = re.search(r"witness\.example\+\S+", made)[0]

    def trust(self, log):
        """Takes the reply of GET /v1/log. The witness reads its list when it starts."""
        self._run("add-log", "--origin", log["origin"], "--vkey", log["key"])

    def __enter__(self):
        self._process = children.start(
            [self._program, "serve", *self._config], stderr=subprocess.DEVNULL
        )
        eventually(self._answers)
        return self

    def __exit__(self, *error):
        children.stop(self._process)

    def _run(self, *arguments):
        return subprocess.check_output([self._program, *arguments, *self._config], text=True)

    def _answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        return False


async def _install(folder):
    from rattler import VirtualPackage, install, solve

    wanted = ["python 3.12.*", "pip"]
    packages = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(packages, target_prefix=folder, show_progress=False)
    pip = [folder / "bin/python", "-m", "pip", "--quiet", "install", "--root-user-action=ignore"]
    subprocess.run([*pip, "aics-witness==0.1.0"], check=True)
    (folder / "programs").mkdir(exist_ok=True)
    (folder / "programs/aics-witness").unlink(missing_ok=True)
    (folder / "programs/aics-witness").symlink_to(folder / "bin/aics-witness")


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]).absolute()))
