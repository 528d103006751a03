import fcntl
import json
import os
import pty
import re
import signal
import sys
import termios
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from click.testing import CliRunner

from service.cli.main import main
from tests.support.process import WAR, environment
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
SHORT = {"max_rounds": 6}


def invoke(*arguments, **options):
    """In this process, which is quicker, for a command that touches no signal and no terminal."""
    unset = {name: None for name in os.environ if name.startswith("WAR_")}
    env = {**unset, "COLUMNS": "80", "FORCE_COLOR": None}
    return CliRunner().invoke(
        main, list(map(str, arguments)), env=env, catch_exceptions=False, **options
    )


def example(name):
    return sys.executable, str(ROOT / "examples" / f"{name}.py")


def ndjson(text):
    """The lines that are whole so far."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def places(events):
    return [(event["game"], event["version"]) for event in events]


def by_game(events):
    """Sorting is stable, so each game's events stay in the order in which they came."""
    return sorted(events, key=lambda event: event["game"])


def crash(service):
    """Every process at once, Redis too."""
    processes = service.descendants()
    service.stop(signal.SIGKILL)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()

    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        return True

    eventually(lambda: all(map(is_gone, processes)))


@contextmanager
def meanwhile(step):
    """Repeats a step in another thread while the block runs."""
    done, errors = threading.Event(), []

    def repeat():
        try:
            while not done.wait(0.02):
                step()
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert not errors


class Terminal:
    """A `war` command on a pseudo-terminal of 80 by 24."""

    def __init__(self, start, *arguments):
        self._ours, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.theirs, (24, 80))
        fcntl.fcntl(self._ours, fcntl.F_SETFL, os.O_NONBLOCK)
        env = environment() | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = start(WAR, *arguments, env=env, **streams)
        self._output = b""

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def screen(self):
        """What was written since the cursor last went home, without colours."""
        with suppress(BlockingIOError):
            while True:
                self._output += os.read(self._ours, 65536)
        last = self._output.decode(errors="replace").rpartition("\x1b[H")[2]
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", last)

    def shows(self, *texts):
        def look():
            screen = self.screen()
            return all(text in screen for text in texts) and screen

        try:
            return eventually(look, 40)
        except AssertionError:
            raise AssertionError(f"{texts} not on the screen:\n{self.screen()}") from None

    def exit_code(self):
        eventually(lambda: (self.screen(), self.process.poll())[1] is not None, 40)
        return self.process.returncode
