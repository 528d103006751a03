"""Holds the ledger against what the service has stored. Each finding is a sentence."""

import json
from collections import Counter, defaultdict

from more_itertools import chunked

from events.games.store import GameStore
from events.journal import Journal
from events.redis import topology
from events.redis.client import RedisClient
from events.schema import timestamps
from service.accounts.staff import StaffTokens
from service.handling.recorder import Recorder
from tests.faults import cups
from tests.support.api import public
from tests.support.app import OPERATOR
from tests.support.waiting import eventually

_RECEIPTS_IN_A_BODY = 100


class Inspection:
    def __init__(self, api, redis_url, ledger):
        self._api = api
        self._ledger = ledger
        self._store = RedisClient(topology.from_url(redis_url, timeout=30))
        self._cups_problems = list(cups.problems_once_ended(api, ledger))
        self.logs = {
            game: public(api.get(f"/v1/games/{game}/record")["events"])
            for game in GameStore(self._store, archive=None).ids_in_redis()
        }
        self.of_cups = {game for game, log in self.logs.items() if log[0]["data"].get("tags")}
        """The games that the service itself made and dealt."""

    def problems(self):
        found = [*self._ledger.problems, *self._games(), *self._cups_problems]
        found += cups.games_made_wrongly(self._api, self._ledger, self.logs)
        for game in self.logs.keys() & self._ledger.games.keys():
            found += [f"game {game}: {text}" for text in (*self._actions(game), *self._audit(game))]
        return [*found, *self._feed(), *self._statistics()]

    def problems_of_the_results_log(self, checkpoints):
        """Each counted game and cup has one entry, and no checkpoints of one origin conflict."""
        lasts = [
            log[-1]
            for log in self.logs.values()
            if log[-1]["data"].get("rounds") and any(e["data"].get("player") for e in log)
        ]
        for id in self._ledger.cups:
            lasts += (
                self._api.call("GET", f"/v1/tournaments/{id}/events").json().get("events", [])[-1:]
            )
        wanted = sorted(last["hash"] for last in lasts if last["type"].endswith("_ended"))

        def has_them_all():
            newest = checkpoints.look()
            entries = checkpoints.entries[newest.origin][: newest.size] if newest else []
            return newest and sorted(json.loads(entry)["hash"] for entry in entries) == wanted

        try:
            eventually(has_them_all)
        except AssertionError:
            yield f"the results log does not have each of the {len(wanted)} results once"
        yield from checkpoints.conflicts()

    def flips(self):
        """Those that players made, by the log."""
        events = (event for log in self.logs.values() for event in log)
        return sum(e["type"] == "card_flipped" and e["data"]["by"] == "player" for e in events)

    def _games(self):
        for game in self._ledger.games.keys() - self.logs.keys():
            yield f"game {game} was acknowledged, and is lost"
        for game in self.logs.keys() - self._ledger.games.keys() - self.of_cups:
            yield f"game {game} is stored, and nobody was told of it"
        flips = sum(action.action == "flip" for action in self._ledger.actions())
        if flips != self.flips():
            yield f"{flips} flips were acknowledged, and the log has {self.flips()}"

    def _actions(self, game):
        """Every version belongs to exactly one acknowledged action."""
        log, claims = self.logs[game], Counter()
        for action, first, events, receipt in self._ledger.games[game]:
            last = receipt["version"]
            claims.update(range(first, last + 1))
            if last > len(log) or log[last - 1]["hash"] != receipt["hash"]:
                yield f"the receipt for a {action} at version {last} does not match the log"
            elif public(events) != log[first - 1 : first - 1 + len(events)]:
                yield f"the reply to a {action} at version {first} does not match the log"
        for version in range(1, len(log) + 1):
            if claims[version] != 1 and (
                claims[version]
                or game not in self.of_cups
                or log[version - 1]["type"] == "player_joined"
            ):
                yield f"version {version} belongs to {claims[version]} acknowledged actions"
                return

    def _audit(self, game):
        wanted = "verified" if self.logs[game][-1]["type"] == "game_ended" else "consistent"
        receipts = [action.receipt for action in self._ledger.games[game]]
        for some in chunked(receipts, _RECEIPTS_IN_A_BODY):
            audit = self._api.post(f"/v1/games/{game}/audit", {"receipts": some})
            statuses = {receipt["status"] for receipt in audit["receipts"]}
            if (audit["verdict"], statuses) != (wanted, {"matches"}):
                yield f"the audit says {audit['verdict']}, with receipts {sorted(statuses)}"

    def _feed(self):
        fed = defaultdict(list)
        recorder = Recorder(Journal(self._store), timestamps.now)
        _, token = StaffTokens(self._store, recorder, timestamps.now).create("feed", "", OPERATOR)
        for event in self._api.feed(token, limit=1000)[0]:
            fed[event["game"]].append(event)
        for game in fed.keys() | self.logs.keys():
            if fed[game] != self.logs.get(game):
                yield f"game {game}: the feed differs from the stream"

    def _statistics(self):
        ended = sum(
            log[-1]["type"] == "game_ended"
            and log[0]["data"]["hands"] is None
            and log[-1]["data"]["rounds"] > 0
            for log in self.logs.values()
        )
        try:
            eventually(lambda: self._api.get("/v1/stats")["games_ended"] == ended)
        except AssertionError:
            yield f"the statistics do not count the {ended} games that have ended"
