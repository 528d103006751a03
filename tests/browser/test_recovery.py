"""Lost replies, refused streams, and a browser that cannot save."""

from playwright.sync_api import expect


def lose_reply(visitor, action, until_reload=False):
    """The service gets the action, and the page no answer. Returns each try's Idempotency-Key."""
    keys = []

    def handle(route):
        if route.request.post_data_json["type"] == action:
            keys.append(route.request.headers["idempotency-key"])
            if until_reload or len(keys) == 1:
                route.fetch()
                return route.abort()
        return route.continue_()

    visitor.page.route("**/actions", handle)
    return keys


def test_a_join_whose_reply_is_lost_keeps_its_one_seat_across_a_reload(visit, site):
    game, ann = site.create(None, None), visit()
    with ann.failing_requests():
        lose_reply(ann, "join", until_reload=True)
        ann.open(f"game/{game.id}").join("Ann")
        ann.sees("The connection is lost")
        ann.page.goto("about:blank")
        ann.page.unroute_all(behavior="ignoreErrors")
    ann.open(f"game/{game.id}")
    expect(ann.page.get_by_role("group", name="Ann (you)")).to_be_visible()
    assert [seat["name"] for seat in game.view()["seats"]] == ["Ann", None]

    game.act("join", name="Bob")
    ann.sees("Your turn.")


def test_a_flip_whose_reply_is_lost_is_made_once(visit, site):
    game, ann = site.create("Ann", {"bot": True}, hands=["AS KS QS", "2H 3H 4H"]), visit()
    game.deal()
    with ann.failing_requests():
        keys = lose_reply(ann, "flip")
        ann.sit(game, 0).flip()
    assert len(keys) == 2
    assert game.view()["round"] == 2


def test_a_stream_that_is_refused_is_opened_again_and_misses_nothing(visit, site):
    game, viewer = site.create(), visit()
    game.deal()

    def refuse_streams(route):
        if route.request.headers.get("accept") == "text/event-stream":
            route.fulfill(status=503, json={"code": "too_many_viewers"})
        else:
            route.continue_()

    with viewer.failing_requests():
        viewer.page.route("**/events?*", refuse_streams)
        viewer.open(f"game/{game.id}").sees("The connection is lost")
        version = game.flip(0)["game"]["version"]
        viewer.page.unroute_all(behavior="wait")
        viewer.sees_version(version)
    expect(viewer.page.get_by_text("The connection is lost")).to_be_hidden()


def test_a_browser_that_cannot_save_says_so_and_still_plays(visit):
    ann = visit()
    ann.page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    ann.start("Ann", friends=0, bots=1)
    ann.sees("Your turn.")
    expect(ann.page.get_by_text("a reload loses your seat")).to_be_visible()
