"""`pytest --quick`, which `make quick` runs: every test that needs no process but pytest's own.

No list names those tests. A test is skipped at the moment when it, or a fixture of it, would start
a process. The `app` fixture, which otherwise has a real Redis, runs on fakeredis.
"""

import sys

import pytest

_STARTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"}
"""Python's audit events for starting a process."""


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip the tests that start a process")


def pytest_collection_finish(session):
    if session.config.option.quick:
        sys.addaudithook(_skip_at_a_start)


def _skip_at_a_start(event, arguments):
    if event in _STARTS:
        pytest.skip("it starts a process")
