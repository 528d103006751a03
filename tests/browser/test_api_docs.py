"""/docs, used as someone who is new to the API would."""

import json

from playwright.sync_api import expect

from tests.browser.visitor import DESKTOP


def test_try_it_out_creates_a_game_and_deals_and_no_other_host_is_asked(visit):
    visitor, requests = visit(viewport=DESKTOP), []
    page = visitor.page
    page.on("request", lambda request: requests.append(request.url))
    visitor.open().follow("API documentation")

    def try_out(operation, **parameters):
        block = page.locator(f"#operations-Playing-{operation}")
        block.locator(".opblock-summary-control").click()
        block.get_by_role("button", name="Try it out").click()
        for name, value in parameters.items():
            block.get_by_placeholder(name, exact=True).fill(value)
        with page.expect_response("**/v1/games**") as reply:
            block.get_by_role("button", name="Execute").click()
        expect(block.locator(".live-responses-table")).to_contain_text(str(reply.value.status))
        return reply.value.status, json.loads(reply.value.text())

    status, created = try_out("create_game")
    assert status == 201
    page.locator("button.authorize").click()
    page.locator(".modal-ux input").fill(created["tokens"]["host"])
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()
    status, dealt = try_out("act", game=created["game"]["id"])
    assert (status, dealt["game"]["status"]) == (200, "playing")
    assert f"{visitor.url}/openapi.json" in requests
    assert [url for url in requests if not url.startswith((f"{visitor.url}/", "data:"))] == []
