"""What can be checked of the image without building it."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

from tests.service.runtime.test_gunicorn import Gunicorn
from tests.support.process import environment
from tests.support.redis_server import RedisServer

DOCKERFILE = (Path(__file__).parents[3] / "Dockerfile").read_text()


def test_the_health_check_follows_readiness_whatever_the_env_file_and_proxy(tmp_path):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK.*\\\n *CMD (.*)", DOCKERFILE)[1])

    def check(port):
        env = environment(host="0.0.0.0\r", port=f'"{port}"\r') | {"http_proxy": nowhere}
        ran = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)
        return ran.returncode, ran.stderr

    with (
        socket.socket() as deaf,
        RedisServer(tmp_path / "redis") as redis,
        Gunicorn(tmp_path, redis_url=redis.url) as service,
    ):
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        service.get("/readyz")
        assert check(service.http.base_url.port) == (0, "")
        redis.kill()
        code, said = check(service.http.base_url.port)
        assert (code, said[:4], "store_unavailable" in said) == (1, "503 ", True)
        code, said = check(deaf.getsockname()[1])
        assert (code, "refused" in said) == (1, True)
