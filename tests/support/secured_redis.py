"""Redis servers that take a password and, given a certificate, only TLS with it on both sides."""

import signal
from contextlib import contextmanager, suppress
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from service.runtime import children
from tests.faults.servers import steady_port
from tests.support.redis_server import mend_aof, program
from tests.support.waiting import eventually

MARK = "hunter2"
"""In every password, however it is escaped, so that one search finds any leak."""
PASSWORD = f"{MARK}/@:?#%41+&"
LOGIN = f":{quote(PASSWORD, safe='')}@"

_DURABLE = {"appendonly": "yes", "appendfsync": "always", "aof-load-truncated": "no", "save": '""'}
_QUICK_TO_SYNC = {"repl-diskless-sync-delay": 0, "repl-ping-replica-period": 1}


def tls_options(certificate):
    """As redis-py names them, in a URL too."""
    if not certificate:
        return {}
    file, key = map(str, certificate)
    return {"ssl_ca_certs": file, "ssl_certfile": file, "ssl_keyfile": key}


class Process:
    """A server or a Sentinel. It keeps its configuration in a file, which it may rewrite."""

    def __init__(self, folder, certificate, password, lines, flags=()):
        folder.mkdir(parents=True)
        self.folder, self.port, self._flags = folder, steady_port(), flags
        self.address = f"127.0.0.1:{self.port}"
        listening = [f"port {self.port}"]
        if certificate:
            listening = [
                "port 0",
                f"tls-port {self.port}",
                f'tls-cert-file "{certificate.file}"',
                f'tls-ca-cert-file "{certificate.file}"',
                f'tls-key-file "{certificate.key}"',
                "tls-replication yes",
                "tls-cluster yes",
            ]
        lines = ["bind 127.0.0.1", f'requirepass "{password}"', *listening, *lines]
        (folder / "redis.conf").write_text("\n".join(lines) + "\n")
        self._client = redis.Redis(
            "127.0.0.1",
            self.port,
            password=password,
            protocol=2,
            decode_responses=True,
            socket_timeout=30,
            retry=Retry(NoBackoff(), 1),
            ssl=bool(certificate),
            **tls_options(certificate),
        )
        self._client.response_callbacks.clear()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    def __call__(self, *command):
        return self._client.execute_command(*command)

    @property
    def alive(self):
        return self._process.poll() is None

    def start(self):
        with (self.folder / "redis.log").open("ab") as log:
            command = [program().path, str(self.folder / "redis.conf"), *self._flags]
            self._process = children.start(command, cwd=self.folder, stdout=log, stderr=log)
        eventually(self._answers, 90)
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def paused(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def _answers(self):
        assert self.alive, (self.folder / "redis.log").read_text()
        with suppress(redis.ConnectionError):
            return self("PING")
        return False


class Server(Process):
    def __init__(self, folder, certificate=None, *lines):
        options = [f"{name} {value}" for name, value in (_DURABLE | _QUICK_TO_SYNC).items()]
        lines = [*options, f'masterauth "{PASSWORD}"', *lines]
        super().__init__(folder, certificate, PASSWORD, lines)

    def start(self):
        mend_aof(self.folder)
        return super().start()

    def replication(self):
        return dict(line.split(":", 1) for line in self("INFO", "replication").split()[2:])

    def is_primary(self):
        return self.replication()["role"] == "master"

    def move_to(self, port):
        self("CONFIG", "SET", "port", port)

    def wait_for_replica(self):
        """Until one holds everything that has been written."""

        def confirmed():
            with self._client.pipeline(transaction=False) as commands:
                return commands.script_flush().wait(1, 200).execute()[1]

        eventually(confirmed, 60)

    @contextmanager
    def cut_off_from(self, primary):
        """This replica stays up, and gets nothing more. Pausing it would only delay the writes."""
        primary.wait_for_replica()
        self("CONFIG", "SET", "masterauth", "wrong")
        primary("CLIENT", "KILL", "TYPE", "replica")
        try:
            yield
        finally:
            self("CONFIG", "SET", "masterauth", PASSWORD)
