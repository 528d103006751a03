"""A real nginx, with the configuration that docs/proxy.md gives."""

import re
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from service.runtime import children
from tests.browser.programs import required_program
from tests.faults.servers import steady_port
from tests.support.api import Api
from tests.support.waiting import eventually

PAGE = Path(__file__).parents[2] / "docs" / "proxy.md"

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def program():
    return required_program(["nginx", "/usr/sbin/nginx"], "Install it.")


class Nginx(Api):
    def __init__(self, folder, service, *changes):
        """Each change is a piece of the documented text, and what to put in its place."""
        self._changes = changes
        self._folder = folder
        self._service = service
        self._port = steady_port()

    def __enter__(self):
        (self._folder / "nginx.conf").write_text(self._configuration())
        command = [program(), "-p", str(self._folder), "-c", "nginx.conf", "-e", "nginx.log"]
        with ExitStack() as self._stack:
            self._process = children.start(command)
            self._stack.callback(children.stop, self._process)
            eventually(self._listens)
            self.http = self.client_at("127.0.0.1").http
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def client_at(self, address):
        transport = httpx.HTTPTransport(local_address=address)
        url = f"http://127.0.0.1:{self._port}"
        http = httpx.Client(base_url=url, transport=transport, timeout=60, trust_env=False)
        return Api(self._stack.enter_context(http))

    def _configuration(self):
        (server,) = re.findall(r"```nginx\n(.*?)```", PAGE.read_text(), re.DOTALL)
        for documented, here in (
            ("listen 80;", f"listen 127.0.0.1:{self._port};"),
            ("http://127.0.0.1:8000;", f"{self._service.url};"),
            *self._changes,
        ):
            assert server.count(documented) == 1
            server = server.replace(documented, here)
        paths = " ".join(f"{name}_temp_path {name};" for name in _TEMPORARY)
        return (
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {paths}\n{server}}}\n"
        )

    def _listens(self):
        assert self._process.poll() is None, (self._folder / "nginx.log").read_text()
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self._port)):
            return True
        return False
