"""The real `war` command, and a real `war serve` with gunicorn behind it."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from service.runtime import children
from tests.support.api import Api
from tests.support.app import SECRET
from tests.support.waiting import eventually

WAR = str(Path(sys.executable).with_name("war"))


def environment(**settings):
    """Without the developer's own WAR_* variables."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WAR_")}
    return inherited | {f"WAR_{name.upper()}": str(value) for name, value in settings.items()}


def war(*arguments, env=None, timeout=120, **options):
    command = [WAR, *map(str, arguments)]
    return subprocess.run(
        command,
        env=env or environment(),
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )


class Service(Api):
    """Settings are WAR_* variables. With no `redis_url` it runs its embedded Redis.

    `source` is a folder with other code to run, such as a release's. Set it to None between a stop
    and a start, and the node is upgraded.
    """

    def __init__(self, folder, source=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.source = folder, source
        self.log = folder / "serve.log"
        secret = {"secret": SECRET} if "redis_url" in settings else {}
        self.settings = {
            "data_dir": folder / "data",
            "port": 0,
            "rate_limit": 0,
            **secret,
            **settings,
        }

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self):
        """A second start takes the same port."""
        self.output = self.folder / "serve.out"
        with self.output.open("w") as output, self.log.open("a") as log:
            env = self._environment()
            self.process = children.start([WAR, "serve"], env=env, stdout=output, stderr=log)
        self.url = eventually(self._address, 90)
        self.port = self.settings["port"] = httpx.URL(self.url).port
        # It is plain HTTP, and loading the trusted certificates is slow.
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        return self

    def stop(self, how=signal.SIGTERM):
        self.http.close()
        self.process.send_signal(how)
        return self.process.wait(60)

    def war(self, *arguments, **options):
        """Runs a command with this service's settings, and its address as WAR_URL."""
        return war(*arguments, env=self.environment(), **options)

    def environment(self):
        return self._environment(url=getattr(self, "url", ""))

    def token(self, role):
        made = self.war("token", "create", "--role", role)
        assert made.returncode == 0, made.stderr
        return made.stdout.strip()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def workers(self):
        found = []
        for process in self.descendants():
            with suppress(psutil.Error):
                if (
                    "service.runtime.server" in process.cmdline()
                    and process.ppid() != self.process.pid
                ):
                    found.append(process)
        return found

    def _environment(self, **more):
        path = {"PYTHONPATH": str(self.source)} if self.source else {}
        return environment(**self.settings, **more) | path

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"running at (\S+)\n", self.output.read_text())
        return found and found[1]
