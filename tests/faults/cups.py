"""Holds the tournaments in the ledger against what is stored. Each finding is a sentence."""

from collections import Counter

from tests.support.waiting import eventually


def problems_once_ended(api, ledger):
    """Waits for the process manager, since nobody comes to a match any more."""
    for id, receipts in ledger.cups.items():
        path = f"/v1/tournaments/{id}"
        if not api.call("GET", path).is_success:
            yield f"tournament {id} was acknowledged, and is lost"
            continue
        try:
            eventually(lambda path=path: _is_at_rest(api, api.get(path)["tournament"]), 60)
        except AssertionError:
            yield f"tournament {id} does not end"
        audit = api.post(f"{path}/audit", {"receipts": receipts})
        statuses = {receipt["status"] for receipt in audit["receipts"]}
        if audit["verdict"] == "failed" or statuses != {"matches"}:
            yield f"tournament {id}: {audit['summary']} Its receipts: {sorted(statuses)}"


def games_made_wrongly(api, ledger, logs):
    """Each stored game of a tournament must be one that its match has had."""
    made = Counter()
    for game, log in logs.items():
        if id := log[0]["data"].get("tags", {}).get("tournament"):
            made[id, game] += 1
    for id in ledger.cups:
        if (reply := api.call("GET", f"/v1/tournaments/{id}")).is_success:
            matches = reply.json()["tournament"]["matches"]
            made.subtract((id, game) for match in matches for game in match["games"])
    for (id, game), extra in made.items():
        if extra:
            yield f"game {game} of tournament {id} is {'in no match' if extra > 0 else 'lost'}"


def _is_at_rest(api, cup):
    games = (game for match in cup["matches"] for game in match["games"])
    return cup["status"] in ("open", "ended") and all(
        api.call("GET", f"/v1/games/{game}").json().get("game", {}).get("status") != "open"
        for game in games
    )
