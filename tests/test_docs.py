"""The docs' examples run, their links lead somewhere, and they name every setting."""

import os
import re
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from service.runtime import children
from service.settings import Settings
from tests.support.process import Service, environment
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def examples(page):
    return "".join(map(textwrap.dedent, re.findall(r"```sh\n(.*?) *```", PAGES[page], re.DOTALL)))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with Service(tmp_path / "service", workers=1, webhook_hosts="127.0.0.1") as service:
        for _ in range(5):
            service.played()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        script = examples(page).replace("8001", str(free_port()))
        script = script.replace("http://127.0.0.1:8000", service.url)
        ran = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=tmp_path,
            env={**service.environment(), "PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    assert ran.returncode == 0, ran.stdout[-1000:] + ran.stderr


def test_no_two_examples_register_one_name():
    """A reader may run every page against the same service."""
    names = re.findall(r'/v1/players -d .\{"name": "(\w+)"', "".join(map(examples, PAGES)))
    assert names
    assert sorted(names) == sorted(set(names))


def test_make_run_starts_the_service_and_ctrl_c_stops_it(tmp_path):
    output = tmp_path / "output"
    with output.open("w") as file:
        env = environment(data_dir=tmp_path / "data")
        make = children.start(
            ["make", "run", "PORT=0"], cwd=ROOT, env=env, stdout=file, stderr=file
        )
    try:
        eventually(lambda: "curl " in output.read_text() or make.poll() is not None, 120)
        assert "War is running at http://127.0.0.1:" in output.read_text()
    finally:
        os.killpg(make.pid, signal.SIGINT)
        make.wait(60)
    assert not (tmp_path / "data" / "redis.sock").exists()


def anchors(page):
    """As GitHub makes them from the headings. A comment in an example is no heading."""
    prose = re.sub(r"```.*?```", "", PAGES[page].lower(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_setting_is_listed():
    listed = re.findall(r"^\| `--([a-z-]+)` \|", PAGES[ROOT / "docs/operating.md"], re.MULTILINE)
    assert [flag.replace("-", "_") for flag in listed] == [
        name for name in Settings.__struct_fields__ if name not in ("embedded", "secret_as_given")
    ]


def test_the_readme_lists_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
