import os
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.programs import required_program
from tests.browser.visitor import INSECURE_HOST, PATIENCE, TOUCH, Visitor
from tests.support.process import Service

# The headless shell takes a third less CPU.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1",
]


@pytest.fixture(scope="package")
def chromium():
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else PROGRAMS
    program = required_program(names, "Install Chromium, or set CHROMIUM.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="module")
def site(chromium, tmp_path_factory):
    """One file's service, so that no test depends on which files its worker has run before."""
    with Service(tmp_path_factory.mktemp("site"), workers=1) as running:
        yield running


@pytest.fixture(scope="module")
def support(site):
    return site.token("support")


@pytest.fixture(scope="module")
def app_token(site):
    return site.token("app")


@pytest.fixture
def phone(visit):
    """Makes visitors with a touch screen."""
    return partial(visit, **TOUCH)


def is_conflict(error):
    """The browser logs the 409 of a tap that crossed another player's. The page handles it."""
    return "status of 409" in error


@pytest.fixture
def visit(chromium, site):
    """Makes visitors, each with a browser context of their own. None may see a console error."""
    visitors = []

    def make(**options):
        visitors.append(Visitor(chromium, site, **options))
        return visitors[-1]

    yield make
    errors = [error for visitor in visitors for error in visitor.errors if not is_conflict(error)]
    for visitor in visitors:
        visitor.page.context.close()
    assert errors == []
