"""A file goes where the user sends it, and comes from where they say, as a shell spells that."""

import gzip
import json
import subprocess

import pytest

from service.operations.restore import inspect
from tests.support.process import WAR, Service, environment
from tests.support.table import CASES
from tests.support.terminal import SHORT, Terminal

BACKUP, RECORD = CASES / "format-1.backup", CASES / "format-1.record.json"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("files"), partitions=1, workers=1) as running:
        running.played("Ann", "Bob", rules=SHORT)
        running.settings["token"] = running.token("feed")
        yield running


@pytest.fixture
def shell(service, tmp_path):
    def run(script, env=None):
        command = ["bash", "-eo", "pipefail", "-c", f'war() {{ "{WAR}" "$@"; }}; {script}']
        env = env or service.environment()
        return subprocess.run(
            command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False
        )

    return run


# /dev/stdout is a link like the one here. As root, a fault would replace the machine's own.
@pytest.mark.parametrize(
    "script",
    [
        "war backup - > got; test ! -e ./-",
        "ln -s /dev/fd/1 stdout; war backup stdout | cat > got",
        "war backup >(cat > got); wait $!",
        "mkfifo pipe; timeout 30 cat pipe > got & war backup pipe; test -p pipe; wait $!",
        "ln -s got link; war backup link; test -L link",
        "printf x > log; war backup /dev/fd/3 3>> log; tail -c +2 log > got",
        "war backup ./-; mv ./- got",
    ],
)
def test_a_backup_goes_where_it_is_sent(shell, tmp_path, script):
    done = shell(script)
    assert done.returncode == 0, done.stderr
    assert inspect(tmp_path / "got")[0] == 1


@pytest.mark.parametrize("source", [f"- < {BACKUP}", f"<(cat {BACKUP})"])
def test_a_restore_reads_a_pipe(shell, source):
    done = shell(f"war restore {source} --json", environment(data_dir="new"))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"games": inspect(BACKUP)[0]}


def test_a_restore_from_a_pipe_checks_it_all_before_it_writes(shell, tmp_path):
    done = shell(f"head -c -1 {BACKUP} | war restore -", environment(data_dir="new"))
    assert done.returncode == 2
    assert "Standard input cannot be restored: it is cut short" in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_export_is_packed_by_its_ending_and_appended_where_the_shell_appends(shell, tmp_path):
    shell(
        "war export -o a.csv.gz --format csv; war export -o b.CSV.GZ; "
        "echo first > log; war export --format csv -o /dev/fd/1 >> log"
    ).check_returncode()
    first, plain = (tmp_path / "log").read_bytes().split(b"\n", 1)
    assert (first, plain[:5]) == (b"first", b"game,")
    for name in ("a.csv.gz", "b.CSV.GZ"):
        assert gzip.decompress((tmp_path / name).read_bytes()) == plain


def test_a_record_is_read_from_a_pipe_and_from_the_home_folder(shell):
    shell(
        f"war verify - < {RECORD}; cp {RECORD} kept; HOME=$PWD war verify '~/kept'"
    ).check_returncode()


@pytest.mark.parametrize(
    ("script", "code", "cause"),
    [
        ("war backup - --json", 2, "mixed with the backup"),
        ("exec 3> >(true); wait $!; war backup - >&3", 1, "its reader closed the pipe"),
        ("war backup /dev/fd/4", 1, "/dev/fd/4: Bad file descriptor"),
        ("war export -o g.csv.zst --format csv", 2, "not packed as .zst"),
        ("war export -o g.xlsx.gz", 2, "compressed already"),
        ("war export --into -", 2, "say ./-"),
        ("war feed --no-follow --cursor-file -", 2, "say ./-"),
        (f"ulimit -f 1; war restore - < {BACKUP}", 1, "The copy of Standard input in"),
    ],
)
def test_what_cannot_go_there_is_refused_and_leaves_no_file(shell, tmp_path, script, code, cause):
    done = shell(script)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_backup_is_not_shown_on_a_terminal(start, tmp_path):
    terminal = Terminal(start, "backup", "-", "--data-dir", tmp_path)
    terminal.shows("not for a terminal")
    assert terminal.exit_code() == 2
