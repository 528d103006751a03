"""A webhook receiver on loopback, which checks each signature with the standardwebhooks package."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks


class Receiver:
    """`answer` is a status, (status, headers), or a function that takes the request's handler."""

    def __init__(self, tls=None):
        self.secret, self.answer, self.received = None, 204, []
        self.signed = []
        """Each body with its headers, whether or not its signature is right."""
        self.released = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.signed.append((body, dict(self.headers)))
                message = standardwebhooks.Webhook(receiver.secret).verify(body, dict(self.headers))
                receiver.received.append(message | {"id": self.headers["webhook-id"]})
                answer = receiver.answer
                if callable(answer):
                    answer(self)
                    return
                status, headers = answer if isinstance(answer, tuple) else (answer, {})
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.server_bind(), self._server.server_activate()
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def hang(self, handler):
        self.released.wait(60)

    def subscribe(self, api, admin, name="shop", types=("game_ended",)):
        reply = api.call("PUT", f"/v1/webhooks/{name}", {"url": self.url, "types": types}, admin)
        assert reply.is_success, reply.text
        self.secret = reply.json()["secret"]
        return reply
