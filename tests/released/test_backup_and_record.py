"""What an earlier release stored still opens. These files are never written again.

The backup holds streams and archive files byte for byte as that release kept them. Its tokens and
its secret belong to no running service.
"""

import json

from tests.support.forging import verify
from tests.support.table import CASES

KEPT = json.loads((CASES / "format-1.json").read_text())
RECORD = json.loads((CASES / "format-1.record.json").read_text("utf-8"))


def test_a_record_of_format_1_verifies():
    assert verify(RECORD, [KEPT["archived"]])["verdict"] == "verified"


def test_a_store_of_format_1_opens_whole_and_plays_on(app):
    app.restore(CASES / "format-1.backup")
    for name, verdict in [
        ("archived", "verified"),
        ("in_redis", "verified"),
        ("running", "consistent"),
    ]:
        report = app.post(f"/v1/games/{KEPT[name]['game']}/audit", {"receipts": [KEPT[name]]})
        assert (report["verdict"], report["receipts"][0]["status"]) == (verdict, "matches")
    assert app.get(f"/v1/games/{KEPT['archived']['game']}/record")["events"] == RECORD["events"]
    assert app.get(f"/v1/players/{KEPT['player']['id']}", KEPT["player"]["token"])["games"] == 1
    assert app.feed(KEPT["admin"])[0]
    flipped = app.post(
        f"/v1/games/{KEPT['running']['game']}/actions", {"type": "flip"}, KEPT["seat"]
    )
    assert flipped["events"][0]["data"] == {"round": 1, "seat": 0, "card": "AC", "by": "player"}
