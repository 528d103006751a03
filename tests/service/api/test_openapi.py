import subprocess
import sys
from pathlib import Path

import schemathesis

from service.api.http.codes import STATUS

ROOT = Path(__file__).parents[3]
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def test_schemathesis_finds_no_500_and_no_reply_outside_the_document(service, tmp_path):
    game, admin = service.played(rules={"max_rounds": 5}), service.token("admin")
    service.call("PUT", "/v1/feed/groups/fuzzed", token=admin)
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.game" = "{game.id}"\n"query.wait" = 0\n"body.wait" = 0\n'
        # Trying each field's bounds would wait out a long poll.
        '[[operations]]\ninclude-operation-id = "pull"\nphases.coverage.enabled = false\n'
    )
    fuzzed = subprocess.run(
        [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json",
         "--checks", CHECKS, "--max-examples", "15", "--seed", "1", "--no-color",
         "--phases", "examples,coverage,fuzzing", "--header", f"Authorization: Bearer {admin}"],
        cwd=tmp_path, capture_output=True, text=True,
    )  # fmt: skip
    assert fuzzed.returncode == 0, fuzzed.stdout[-6000:]


def test_the_replies_of_real_games_match_the_document(app):
    schema, checked = schemathesis.openapi.from_dict(app.get("/openapi.json")), set()

    def check(response):
        response.read()
        if operation := schema.find_operation_by_path(
            response.request.method, response.request.url.path
        ):
            operation.validate_response(response)
            checked.add(operation.label)

    app.http.event_hooks["response"].append(check)
    admin, ann = app.token("admin"), app.register("Ann")
    app.call("PUT", "/v1/feed/groups/g", token=admin)
    game = app.create({"bot": True}, {"player": ann["id"]}, None, listed=True, turn_seconds=5)
    steps = [
        lambda: game.act("join", ann["token"], entropy="x" * 16),
        lambda: game.act("join", name="Bob"),
        lambda: game.play(rounds=2),
        lambda: game.act("resign", game.seats[2]),
        game.play,
    ]
    for step in steps:
        step(), app.project(), game.audit()
        for route in ("", "/events", "/record", "/audit", "/rounds/0"):
            game.get(route), game.get(route, admin)
        for route in (
            "games",
            "standings",
            "stats",
            "keys",
            "feed",
            "history",
            f"players/{ann['id']}",
        ):
            app.get(f"/v1/{route}", admin)
    app.post("/v1/feed/groups/g/pull", {"consumer": "c"}, admin)
    assert len(checked) == 18


def test_the_docs_list_every_code():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [code for code in STATUS if f"`{code}`" not in page] == []
