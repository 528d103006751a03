"""A loopback proxy that can lose the reply to a request which the server has carried out."""

import select
import socket
import threading
import time
from contextlib import contextmanager, suppress


class Cut:
    def __init__(self, request, reply, then):
        self.request, self.reply, self.then = request, reply, then
        self.done = threading.Event()


class Relay:
    def __init__(self, port):
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._cuts = []
        self._lock = threading.Lock()
        self.port = self._listener.getsockname()[1]
        self.delay = 0
        """Seconds for which each reply is held back."""
        self._carrying = threading.Event()
        self._carrying.set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cut(self, request, reply, then=lambda: None):
        """Drop the next reply that starts with `reply`, to a request for which `request` is true.

        `then` is called while the reply is held. Returns an event that is set afterwards.
        """
        cut = Cut(request, reply, then)
        with self._lock:
            self._cuts.append(cut)
        return cut.done

    @contextmanager
    def silent(self):
        """Connections stay open, and nothing passes. What was sent arrives afterwards, late."""
        self._carrying.clear()
        try:
            yield
        finally:
            self._carrying.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=(client,), daemon=True).start()

    def _carry(self, client):
        self._carrying.wait()
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request = bytearray()
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 16)
                self._carrying.wait()
                if not data:
                    return
                if source is client:
                    request += data
                    server.sendall(data)
                elif cut := self._claim(request, data):
                    cut.then()
                    cut.done.set()
                    return
                else:
                    request.clear()
                    time.sleep(self.delay)
                    client.sendall(data)

    def _claim(self, request, reply):
        with self._lock:
            for cut in self._cuts:
                if reply.startswith(cut.reply) and cut.request(request):
                    self._cuts.remove(cut)
                    return cut
        return None
