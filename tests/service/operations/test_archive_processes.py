"""`war archive` and its processes: whichever is stopped, none stays behind and no game is lost."""

import fcntl
import os
import signal
from contextlib import ExitStack
from subprocess import PIPE

import psutil
import pytest

from tests.support.app import SECRET, App
from tests.support.process import WAR, environment, war
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# A test run that a script has put in the background would pass on its deafness to Ctrl-C.
IN_THE_FOREGROUND = {
    "start_new_session": True,
    "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
}


@pytest.fixture
def filled(real_store, redis_server, tmp_path):
    """An app with one game, the command's variables, and where the game's draft will lie."""
    folder = tmp_path / "archive"
    app = App(real_store, tmp_path, archive_url=str(folder))
    game = app.played(rules={"max_rounds": 2})
    app.services.archive.claim()
    app.services.archive.put_bytes(game.id, b"")
    (file,) = folder.glob(f"*/*{game.id}*")
    file.unlink()
    env = environment(redis_url=redis_server.url, secret=SECRET, archive_url=folder)
    return game, env, file.with_name(f".{file.name}.part")


@pytest.mark.parametrize(
    ("victim", "how", "said"),
    [
        ("command", signal.SIGKILL, ""),
        ("mover", signal.SIGKILL, "Error: A process of this command was killed."),
        ("all", signal.SIGINT, "Aborted!"),
    ],
)
def test_a_stop_leaves_no_process_and_the_game_whole(filled, start, victim, how, said):
    game, env, draft = filled
    with ExitStack() as lock:
        # The mover waits for this lock, and so is stopped in the middle of its game.
        fcntl.flock(lock.enter_context(draft.open("w")), fcntl.LOCK_EX)
        command = start(WAR, "archive", env=env, stderr=PIPE, text=True, **IN_THE_FOREGROUND)
        children = psutil.Process(command.pid).children
        (mover,) = eventually(
            lambda: [c for c in children() if str(draft) in [f.path for f in c.open_files()]], 60
        )
        os.kill({"command": command.pid, "mover": mover.pid, "all": -command.pid}[victim], how)
        if how == signal.SIGINT:
            lock.close()
        # The pipe ends only when every process that holds it has.
        told = command.communicate(timeout=30)[1]
    assert command.returncode
    assert (said in told, "Traceback" in told) == (True, False)
    assert war("archive", env=env).returncode == 0
    assert game.audit()["verdict"] == "verified"


def test_a_movers_failure_is_told_with_its_cause(filled):
    game, env, draft = filled
    draft.mkdir()
    failed = war("archive", env=env)
    assert failed.returncode == 1
    assert "Error: The archive is not available. [Errno 21]" in failed.stderr
    assert game.audit()["verdict"] == "verified"
