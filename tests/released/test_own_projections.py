"""Projections that were written for release 19ad3aa give the same answers on today's code."""

import json
import re
import shutil
from pathlib import Path

from tests.released.pinned import Pinned
from tests.support import release

ROOT = Path(__file__).parents[2]
RELEASE = Pinned("19ad3aa")
NAMES = ("war_depths", "lengths", "guests", "complaints")


def with_projections(source, copy):
    """A copy of the source, changed as the released docs/projections.md says."""
    for package in release.PACKAGES:
        shutil.copytree(source / package, copy / package)
    page = (release.source(RELEASE.commit) / "docs/projections.md").read_text()
    path, example = re.search(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL).groups()
    (copy / path).write_text(example)
    shutil.copy(RELEASE.folder / "own.py", copy / "projections")
    path, after, added = re.search(r"```diff\n--- (\S+)\n (.*\n)\+(.*\n)```", page).groups()
    added += "".join(f'    "projections.own:{name.title()}",\n' for name in NAMES[1:])
    (copy / path).write_text((copy / path).read_text().replace(after, after + added))
    return copy


def shown(service):
    return {name: json.loads(service.war("projections", name, check=True).stdout) for name in NAMES}


def test_they_open_follow_erase_and_rebuild_as_on_the_release(tmp_path):
    old = with_projections(release.source(RELEASE.commit), tmp_path / "old")
    new = with_projections(ROOT, tmp_path / "new")
    service = RELEASE.unpack(tmp_path, source=old)
    service.war("rebuild", check=True)

    service.source = new
    with service:
        game = service.played("Hedda", "Ivo", hands=["AS 2C 3C 4C KS", "AH 2D 3D 4D 5S"])
        opened = service.post(f"{game.path}/disputes", {"claim": "No."}, game.seats[1])["dispute"]
        ruling = {"outcome": "void", "reason": "Yes."}
        service.post(f"/v1/disputes/{opened['id']}/ruling", ruling, RELEASE.tokens["support"])
        service.war("erase", "--name", "Hedda", check=True)
    followed = shown(service)

    names = {guest[0] for guest in followed["guests"]["guests"]}
    assert names - {None} == {"Ann", "Zoë", "Cy", "Di", "Eve", "Flo", "Ivo"}
    assert followed["war_depths"]["depth 1"] >= 1
    assert followed["lengths"]["games of 2"] == 4
    assert followed["complaints"]["void, voided True"] == 2

    rebuilt = []
    for service.source in (new, old):
        service.war("rebuild", check=True)
        rebuilt.append(shown(service))
    assert rebuilt[0] == rebuilt[1]
    assert rebuilt[0] | {"guests": None} == followed | {"guests": None}
