"""A client on a bare socket, which sends and reads only when the test says so."""

import json
import socket
from http.client import HTTPResponse


class SlowClient(socket.socket):
    def __init__(self, api, source="127.0.0.1"):
        super().__init__()
        self.settimeout(20)
        self.bind((source, 0))
        self.connect(("127.0.0.1", api.http.base_url.port))

    def begin(self, method, path, headers):
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.sendall(f"{method} {path} HTTP/1.1\r\nHost: x\r\n{lines}\r\n".encode())
        return self

    def reply(self):
        """The status, and the code of a refusal."""
        response = HTTPResponse(self)
        response.begin()
        content = response.read()
        return response.status, json.loads(content)["code"] if response.status >= 400 else None
