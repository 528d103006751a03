"""The page and the verifier's file hold the service to its results log."""

import json
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from service.results_log import merkle
from service.results_log.entries import league_reference, reference
from service.results_log.notes import Note, VerifierKey
from tests.browser.apps import seated_game
from tests.browser.dishonest import HURRY, ORIGIN, ROUTES, Operator, filler, refuse, root_of
from tests.browser.disputing import open_dispute, rule
from tests.browser.verifier import opened, saved
from tests.browser.visitor import MARKUP, Visitor
from tests.support.results_log import Reader
from tests.support.waiting import eventually

LEAGUE = "Zoë's cup"
TABLE = "standings/Zo%C3%AB's%20cup"
FIRST = "This game is in the public results log, which this browser has not seen before."
GROWN = "which has only grown since this browser last saw it."
AGREES = "These standings are the table that the log gives"
DIFFERS = "These standings are not the table that the log gives."
AS_ON_PLAIN_HTTP = "Object.defineProperty(crypto, 'subtle', { configurable: true }) && null"
CHECK_THE_HISTORY = """async () => {
    const log = new (await import("/web/log/remote.js")).RemoteLog(new AbortController().signal);
    await (await import("/web/log/history.js")).advance(log, () => log.checkpoint());
}"""


def seated(site, app_token, *players, **rules):
    return seated_game(site, app_token, *players, tags={"league": LEAGUE}, rules=rules)


@pytest.fixture(scope="module")
def league(site, app_token, support):
    """A game of many wars, one that was resigned before its first flip, and one that is void."""
    ann, bob, cy = map(site.register, ("Logged Ann", "Logged Bob", MARKUP))
    wars = seated(site, app_token, ann, bob, cy, war="any_match", max_rounds=40)
    wars.play()
    resigned, void = seated(site, app_token, ann, bob), seated(site, app_token, cy, bob)
    for game in (resigned, void):
        game.deal()
        game.act("resign", game.seats[1])
    rule(site, open_dispute(void, 1), support, "void")
    games = [reference(game.id) for game in (wars, resigned, void)]

    def logged():
        ours = [entry for entry in Reader(site).entries() if entry.get("game") in games]
        return len(ours) == 4 and sorted(ours, key=lambda entry: entry["time"])

    entries = eventually(logged)
    assert entries[0]["league"] == league_reference(LEAGUE)
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def tab(chromium, site):
    """One for all these tests, since loading the page costs more than any of them."""
    visitor = Visitor(chromium, site, reduced_motion="reduce")
    visitor.page.context.add_init_script(HURRY)
    yield visitor.open("nowhere")
    visitor.page.context.close()


@pytest.fixture
def ann(tab):
    yield tab
    tab.open("nowhere").page.evaluate("localStorage.clear()")
    tab.page.unroute_all()
    errors, tab.errors[:] = tab.errors[:], []
    assert errors == []


def meets(visitor, operator):
    visitor.page.route(ROUTES, operator.answer)
    return visitor


def alarm(visitor):
    return visitor.page.locator("[role=alert] .alarm")


def again(visitor):
    visitor.call("screens/parts.js", "showAgain")
    return visitor


def saved_evidence(visitor):
    return json.loads(visitor.download("Save the evidence").path().read_bytes())


def test_the_tree_agrees_with_the_services_at_every_size(ann):
    script = """async ([leaves, paths]) => {
        const { GrowingTree, isIncluded, leafHash, rootsAt } = await import("/web/log/merkle.js");
        const entries = leaves.map((leaf) => Uint8Array.of(leaf));
        function subtree(start, end) {
            const tree = new GrowingTree();
            for (const entry of entries.slice(start, end)) tree.add(leafHash(entry));
            return tree.root;
        }
        const found = [];
        for (const [size, index, hashes] of paths) {
            const { oldRoot, root } = await rootsAt(index + 1, size, subtree);
            const fits = (place) => isIncluded(entries[index], { index: place, hashes, checkpoint: { size, root } });
            found.push([[...oldRoot], [...root], [...leaves, size + index].filter(fits)]);
        }
        return JSON.stringify(found);
    }"""  # noqa: E501
    entries = [bytes([leaf]) for leaf in range(11)]
    cases = [(size, index) for size in range(1, 12) for index in range(size)]
    paths = [
        [
            size,
            i,
            [list(root_of(entries[r.start : r.stop])) for r in merkle.inclusion_path(i, size)],
        ]
        for size, i in cases
    ]
    found = json.loads(ann.page.evaluate(script, [list(range(11)), paths]))
    assert found == [
        [list(root_of(entries[: i + 1])), list(root_of(entries[:size])), [i]] for size, i in cases
    ]


def test_an_honest_service_passes_and_its_proof_holds_offline(
    chromium, visit, site, league, tmp_path
):
    ann = visit().open(f"game/{league.resigned.id}")
    ann.sees(FIRST)
    ann.open(TABLE).button("Check this table").click()
    ann.sees(f"{AGREES}, from 2 games. Rulings leave out 1 void game.")
    ann.open(f"{TABLE}?at={league.entries[2]['time']}").sees("As it stood on")
    ann.button("Check this table").click()
    ann.sees(f"{AGREES}, from 3 games.")
    ann.button("Now").click()
    expect(ann.page.get_by_text(AGREES)).to_be_hidden()

    game = site.create({"name": "A guest"}, None, rules={"max_rounds": 3})
    game.act("join", league.ann["token"])
    ann.open(f"game/{game.id}").sees_version(3)
    game.play()
    ann.sees(GROWN)

    ann.open(f"audit/{league.wars.id}")
    record = ann.download("Download the record").path().read_bytes()
    proof = ann.download("Download the proof").path().read_bytes()
    key = ann.link_in("The log's key")
    assert key == site.get("/v1/log")["key"]
    with opened(chromium, saved(site, tmp_path)) as verifier:
        verifier.choose("Choose the record", record)
        from_windows = f"\ufeff{proof.decode()}\n".replace("\n", " \r\n").encode("utf-16-le")
        verifier.choose("Add the proof", from_windows, "proof.txt")
        verifier.sees("Now give the log's key.")
        verifier.field("The log's key").fill(json.dumps(site.get("/v1/log")))
        verifier.sees("This very record is in the results log. A later ruling may have voided it")
        expect(verifier.heading("Verified")).to_be_visible()
        verifier.check_screen()


def test_the_verdict_says_that_a_game_is_void_also_where_the_page_overrules_it(ann, league):
    ann.open(f"audit/{league.void.id}").sees("a ruling has made it void")
    record = league.void.get("/record")
    record["events"][1]["time"] = "2000-01-01T00:00:00.000Z"
    ann.page.route("**/record", lambda route: route.fulfill(json=record))
    again(ann).sees("own checks found one. A ruling has made the game void")
    expect(ann.page.locator(".log-check")).to_have_count(0)


def test_the_verifier_names_what_is_wrong_with_a_proof(chromium, site, league, tmp_path):
    operator = Operator([*filler(5), league.entries[0]], league.entries[0])
    record, key, proof = league.wars.get("/record"), operator.key, operator.proof()
    operator.entries[5] = operator.proved = league.entries[0] | {"wars_won": [99, 0, 0]}
    rewritten = operator.proof()
    operator.origin = "war.example/log/new"
    moved = operator.proof()
    changed = record | {"events": record["events"][:3] + record["events"][4:]}
    refusal = site.call("GET", f"{site.create().path}/proof").text
    cases = [
        (record, proof, "Verified", "It is entry 5 of the 6"),
        (record, rewritten, "Failed", "Entry 5 is not the one that this record gives"),
        (league.resigned.get("/record"), proof, "Failed", "The record by itself holds."),
        (site.create().get("/record"), proof, "Failed", "has not ended or does not count"),
        (record, proof.replace("\n6\n", "\n7\n"), "Failed", "not signed by the key that you gave"),
        (
            record,
            moved,
            "Failed",
            f"The same key has signed it, under that name.The key: {operator.key}",
        ),
        (changed, proof, "Failed", "The proof was not checked, since the record does not hold."),
        (record, proof[:-9], "No verdict", "it is cut short"),
        (record, proof[:-150], "No verdict", "a checkpoint has an origin"),
        (record, refusal, "No verdict", "a refusal by the service"),
    ]
    with opened(chromium, saved(site, tmp_path)) as verifier:
        verifier.choose("Add the proof", proof.encode())
        verifier.field("The log's key").fill(key.replace("log+", "leg+"))
        verifier.sees("one of them is mistyped")
        verifier.field("The log's key").fill(f' "{key}",')
        shown = verifier.drop_each([[json.dumps(each), text] for each, text, *_ in cases])
    for seen, (*_, heading, words) in zip(shown, cases, strict=True):
        assert seen["heading"] == heading
        assert words in " ".join([seen["sentence"], *seen["checks"]])


def test_a_result_that_is_left_out_or_changed_is_an_alarm_and_a_late_one_is_not(ann, league):
    entry, asked = league.entries[1], []
    operator = Operator(filler(3), entry)
    meets(ann, operator).open(f"game/{league.resigned.id}")
    expect(alarm(ann)).to_contain_text("This game is not in the results log")
    expect(alarm(ann)).to_be_in_viewport()
    assert saved_evidence(ann)["entry"] == entry

    def come_late(path, route):
        asked.append(path)
        if len(asked) == 12:
            operator.entries.append(entry)

    operator.interfere = come_late
    ann.button("Check again").click()
    ann.sees(GROWN)
    expect(ann.page.locator(".alarm")).to_have_count(0)

    operator.proved = entry | {"winner": 1}
    operator.entries.append(operator.proved)
    expect(alarm(again(ann))).to_contain_text("does not fit this game as it was played")


def test_a_log_that_is_rolled_back_or_rewritten_is_caught_and_the_evidence_stays(ann, league):
    honest = [league.entries[1], *filler(600)]
    operator = Operator(honest[:300], honest[0])
    meets(ann, operator).open(f"game/{league.resigned.id}")
    seen = operator.note()
    ann.sees(FIRST)
    operator.entries = honest[:299]
    expect(alarm(again(ann))).to_contain_text("rolled back: it had 300 entries, and now has 299.")

    operator.entries = [*honest[:7], *filler(1, "other"), *honest[8:]]
    ann.button("Check again").click()
    expect(alarm(ann)).to_contain_text("rewritten: it no longer begins with the 300 entries")
    evidence = saved_evidence(ann)
    notes = [Note.parse(evidence[name]) for name in ("seen", "checkpoint")]
    assert notes == [seen, operator.note()]
    assert all(map(VerifierKey.parse(evidence["key"]).signature_on, notes))

    operator.bundled = honest
    ann.button("Check again").click()
    expect(alarm(ann)).to_contain_text("are not those that it has signed for")

    operator.entries = honest
    again(ann).sees(GROWN)
    ann.sees(re.compile("Found on .*: The results log was rolled back"))
    assert saved_evidence(ann)["seen"] == str(seen)


def test_keys_are_followed_through_rotations_and_a_new_origin_is_explained(ann, league):
    old, new, newer, strange = (bytes([n]) * 32 for n in range(4))
    operator = Operator([league.entries[1], *filler(4)], league.entries[1])
    meets(ann, operator).open(f"game/{league.resigned.id}")
    ann.sees(FIRST)
    for secrets in ([new, old], [newer, new]):
        operator.secrets = secrets
        again(ann).sees(GROWN)

    operator.origin, operator.earlier = f"{ORIGIN}/2", [ORIGIN]
    expect(alarm(again(ann))).to_contain_text("It still begins with the 5 entries")
    expect(alarm(ann)).to_contain_class("open")
    ann.button("Go on with this log").click()
    ann.sees(FIRST)

    operator.secrets = [strange]
    expect(alarm(again(ann))).to_contain_text("not signed by a key that this browser trusts")
    operator.origin, operator.entries = f"{ORIGIN}/3", operator.entries[:2]
    ann.button("Check again").click()
    expect(alarm(ann)).to_contain_text(re.compile("does not list.*No key that.*rolled back"))
    expect(alarm(ann)).to_contain_class("failed")
    ann.button("Go on with this log").click()
    ann.button("Trust it").click()
    ann.sees(FIRST)
    ann.sees(re.compile("Found on .*: The results log has changed its origin"))


def test_a_slow_tab_neither_accuses_nor_replaces_a_newer_checkpoint(ann, league):
    operator, held = Operator([league.entries[1]], league.entries[1]), []
    older = operator.proof()

    def hold_the_first(path, route):
        if held:
            return False
        held.append(route)
        return True

    operator.interfere = hold_the_first
    slow = meets(ann, operator).open(f"game/{league.resigned.id}")
    # Playwright calls a route's handler only during another call to it.
    eventually(lambda: slow.page.evaluate("0") or held)
    operator.entries += filler(3)
    # Any page of the service can load the module, and this one loads no others.
    other = meets(slow.new_tab(), operator)
    other.page.goto(f"{other.url}/healthz")
    other.page.evaluate(CHECK_THE_HISTORY)
    other.page.close()
    held[0].fulfill(body=older, content_type="text/plain")
    slow.sees(GROWN)
    assert slow.call("lib/storage.js", "load", "log:seen")["checkpoint"] == str(operator.note())


def test_what_cannot_be_checked_is_neither_a_pass_nor_an_alarm(ann, league):
    operator = Operator([league.entries[1]], league.entries[1])
    meets(ann, operator).page.evaluate(AS_ON_PLAIN_HTTP)
    ann.open(f"game/{league.resigned.id}").sees("but this browser cannot check the log's signature")
    expect(ann.page.locator(".log-check .passed")).to_have_count(0)
    ann.page.evaluate("delete crypto.subtle")
    operator.entries += filler(3)
    failures = {
        "could not be reached": lambda route: route.abort(),
        "Something other than the log": lambda r: r.fulfill(body="Wi-Fi", content_type="text/html"),
        "The service said: Slow down.": lambda r: refuse(r, 429, "rate_limited", "Slow down."),
    }
    with ann.failing_requests():
        for number, (words, fail) in enumerate(failures.items()):
            operator.interfere = lambda path, r, fail=fail: "tile" in path and (fail(r) or True)
            ann.button("Check again").click() if number else again(ann)
            ann.sees(re.compile(f"Could not check the results log. .*{words}"))
            expect(ann.page.locator(".log-check .passed, .alarm")).to_have_count(0)


def test_a_table_that_the_log_does_not_give_is_named(ann, league):
    wars, resigned, void, ruling = league.entries
    winner, loser = league.ann["id"], league.bob["id"]
    operator, edits = Operator([]), []
    visitor = meets(ann, operator)

    def edited(route):
        page = route.fetch().json()
        route.fulfill(json=page | {"standings": (edits or [list])[0](page["standings"])})

    visitor.page.route("**/v1/standings?*", edited)
    visitor.open(TABLE)

    def checked(entries, edit=list):
        operator.entries, edits[:] = [*filler(255), *entries], [edit]
        visitor.page.evaluate("localStorage.clear()")
        visitor.button("Check this table").click()
        expect(visitor.button("Check this table")).to_be_visible()
        return visitor.page.locator(".log-check").text_content()

    assert AGREES in checked(league.entries)
    left_out = checked([wars, void, ruling])
    assert re.search(rf"{DIFFERS}.*Logged Ann \(#{winner[:5]}\) is shown with \d won", left_out)
    assert f"{MARKUP} (#" in checked([wars, resigned, void]), "voided in silence"
    assert DIFFERS in checked([*league.entries, ruling | {"game": resigned["game"]}]), "counted"
    visitor.check_screen()
    differing = saved_evidence(visitor)["differences"]
    assert {row["player"] for row in differing[:2]} == {winner, loser}

    assert "Entries 256 and 259 of the log are for the same" in checked([*league.entries, resigned])
    assert "Entry 259 of the log cannot be read" in checked([*league.entries, wars | {"drawn": 0}])
    assert "is not shown, but the log gives" in checked(league.entries, lambda rows: rows[:-1])
    demoted = checked(league.entries, lambda rows: [*rows[:2], rows[2] | {"rank": 4}])
    assert "is shown at rank 4, but the log gives" in demoted
    assert "out of order" in checked(league.entries, lambda rows: rows[::-1])
    operator.bundled = [*filler(255, "other"), *league.entries]
    assert "not those that it has signed for" in checked(league.entries)


def test_games_that_end_during_the_check_raise_no_alarm(ann):
    """At every reading, the standings have a game that the log has not had when it was read."""
    players = [{"id": f"busy{n}", "name": f"Busy {n}"} for n in range(4)]
    made_up, operator = [], Operator([])

    def one_game_ahead(route):
        operator.entries = made_up[:]
        winner, loser = (players[(len(made_up) + n) % 4]["id"] for n in (0, 1))
        made_up.append(result(len(made_up), winner, loser))
        route.fulfill(json={"standings": table_of(made_up, players), "next": None})

    meets(ann, operator)
    ann.page.route("**/v1/standings?*", one_game_ahead)
    ann.open("standings/busy").button("Check this table").click()
    ann.sees(re.compile(f"{AGREES}.* moved during the check"))


def result(number, winner, loser):
    return filler(1)[0] | {
        "type": "result",
        "game": reference(str(number)),
        "league": league_reference("busy"),
        "players": [winner, loser],
        "winner": 0,
        "drawn": [],
        "wars_won": [0, 0],
    }


def table_of(results, players):
    def record(player):
        wins, losses = (sum(r["players"][seat] == player["id"] for r in results) for seat in (0, 1))
        return -wins, losses

    ranked = sorted((record(p), p["id"], p["name"]) for p in players if any(record(p)))
    records = [each for each, *_ in ranked]
    return [
        {"id": id, "name": name, "wins": -each[0], "losses": each[1], "draws": 0, "wars_won": 0}
        | {"rank": records.index(each) + 1}
        for each, id, name in ranked
    ]
