"""A real Redis on loopback, found or fetched as the service finds its own."""

import os
import socket
import subprocess
from functools import cache
from pathlib import Path

import redis

from service.runtime import children
from service.runtime.embedded_redis import redis_program
from tests.support.waiting import eventually

program = cache(redis_program.find)
_MEND = Path(__file__).parents[2] / "deploy" / "mend-aof.sh"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def newest_aof(folder):
    """The append-only file that a Redis in this folder writes to."""
    return max(
        folder.glob("appendonlydir/*.incr.aof"), key=lambda path: int(path.name.split(".")[2])
    )


def with_redis_on_path():
    return {"PATH": f"{Path(program().path).parent}{os.pathsep}{os.environ['PATH']}"}


def mend_aof(folder):
    """As an operator must before each start. Returns whether a half-written end was dropped."""
    return b"dropped" in subprocess.check_output([_MEND, folder], env=with_redis_on_path())


class RedisServer:
    """Durable unless `options` say otherwise. Option names have _ for -."""

    def __init__(self, folder, **options):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.options = {
            "appendonly": "yes",
            "appendfsync": "always",
            "aof_load_truncated": "no",
            "save": "",
            **options,
        }
        self.client = redis.Redis.from_url(self.url, protocol=2)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    def start(self):
        command = [program().path, "--bind", "127.0.0.1", "--port", str(self.port)]
        for name, value in self.options.items():
            command += [f"--{name.replace('_', '-')}", str(value)]
        with (self.folder / "redis.log").open("ab") as log:
            self.process = children.start(command, cwd=self.folder, stdout=log, stderr=log)
        eventually(self._answers)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "redis.log").read_text()
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False
