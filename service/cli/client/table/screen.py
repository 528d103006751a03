"""Taking over the terminal: a screen that is redrawn, and keys as they are pressed."""

import codecs
import io
import os
import re
import signal
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from rich.console import Console
from rich.live import Live
from rich.text import Text

from service.cli import terminal

_KEY = re.compile(r"\x1b[\[O][0-9;]*[A-Za-z~]|.", re.DOTALL)
_NAMES = {
    "A": "up",
    "B": "down",
    "C": "right",
    "D": "left",
    "H": "home",
    "1~": "home",
    "7~": "home",
    "F": "end",
    "4~": "end",
    "8~": "end",
    "5~": "page up",
    "6~": "page down",
}
_SAME = {"\n": " ", "\r": " ", "\x04": "q"}
_STAND_INS = dict(zip("♣♦♥♠╭╮╰╯─│░★·×…←→↑↓", "CDHS++++-|#*-x.<>^v", strict=True))


def console() -> Console:
    """Returns a console that prints ASCII for suits and corners that its encoding lacks."""
    codecs.register_error("stand-ins", _stand_in)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="stand-ins")
    return terminal.console()


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    missing = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(character, "?") for character in missing), error.end


def is_interactive() -> bool:
    return os.isatty(0) and os.isatty(1) and not terminal.console().is_dumb_terminal


@contextmanager
def taken_over(
    console: Console, draw: Callable[[], Text], hear: Callable[[str], None]
) -> Iterator[Callable[[], None]]:
    """Yields a function that draws the screen again. Ctrl-C and SIGTERM end the block quietly.

    `hear` is given each key, and "resize", from another thread or a signal handler.
    """
    settings = termios.tcgetattr(0)
    live = Live(console=console, screen=True, auto_refresh=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGWINCH, lambda *_: hear("resize"))
    try:
        tty.setcbreak(0)
        Thread(target=_listen, args=[hear], daemon=True).start()
        with live, suppress(KeyboardInterrupt):
            yield lambda: live.update(draw(), refresh=True)
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSAFLUSH, settings)


def _listen(hear: Callable[[str], None]) -> None:
    """Reports each key. Enter counts as Space, and a closed terminal as q."""
    with suppress(OSError):
        while typed := os.read(0, 1024):
            for key in _KEY.findall(typed.decode(errors="ignore")):
                hear(_NAMES.get(key[2:], "") if len(key) > 1 else _SAME.get(key, key.lower()))
    hear("q")
