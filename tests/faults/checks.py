"""Holds the ledger against what the service has stored. Each finding is a sentence."""

import json
from collections import Counter, defaultdict

from more_itertools import chunked
from msgspec import to_builtins

from events.games.store import GameStore
from events.journal import Journal
from events.redis import topology
from events.redis.client import RedisClient
from events.schema import timestamps
from events.schema.journal import DISPUTE_TYPES
from service.accounts.staff import StaffTokens
from service.handling.recorder import Recorder
from tests.faults import cups, deliveries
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
        self._of_disputes = list(map(to_builtins, Journal(self._store).read(DISPUTE_TYPES)))
        self.logs = {
            game: public(api.get(f"/v1/games/{game}/record")["events"])
            for game in GameStore(self._store, archive=None).ids_in_redis()
        }
        self.of_cups = {game for game, log in self.logs.items() if log[0]["data"].get("tags")}
        """The games that the service itself made and dealt."""
        self._patience = 20 + sum(map(len, self.logs.values())) / 2000
        """Seconds for a projection or the log to catch up, perhaps by a rebuild."""
        self._rulings = [each for each in self._of_disputes if each["type"] == "dispute_ruled"]
        newest = {each["data"]["game"]: each["data"]["outcome"] for each in self._rulings}
        self.void = {game for game, outcome in newest.items() if outcome == "void"}

    def problems(self):
        found = [*self._ledger.problems, *self._games(), *self._cups_problems]
        found += cups.games_made_wrongly(self._api, self._ledger, self.logs)
        for game in self.logs.keys() & self._ledger.games.keys():
            found += [f"game {game}: {text}" for text in (*self._actions(game), *self._audit(game))]
        return [*found, *self._disputes(), *self._feed(), *self._statistics()]

    def problems_of_the_webhook(self, receiver):
        lasts = [log[-1] for log in self.logs.values()]
        return deliveries.problems(receiver, [*lasts, *self._ends_of_cups(), *self._of_disputes])

    def problems_of_the_results_log(self, checkpoints):
        """Each counted game, ruling and cup has one entry, and no two checkpoints conflict."""
        ends = {
            game: log[-1]
            for game, log in self.logs.items()
            if log[-1]["type"] == "game_ended"
            and log[-1]["data"]["rounds"]
            and any(event["data"].get("player") for event in log)
        }
        rulings = (each for each in self._rulings if each["data"]["game"] in ends)
        wanted = sorted(each["hash"] for each in (*ends.values(), *rulings, *self._ends_of_cups()))

        def has_them_all():
            newest = checkpoints.look()
            entries = checkpoints.entries[newest.origin][: newest.size] if newest else []
            return newest and sorted(json.loads(entry)["hash"] for entry in entries) == wanted

        try:
            eventually(has_them_all, self._patience)
        except AssertionError:
            yield f"the results log does not have each of the {len(wanted)} results once"
        yield from checkpoints.conflicts()

    def flips(self):
        """Those that players made, by the log."""
        events = (event for log in self.logs.values() for event in log)
        return sum(e["type"] == "card_flipped" and e["data"]["by"] == "player" for e in events)

    def _ends_of_cups(self):
        for id in self._ledger.cups:
            events = self._api.call("GET", f"/v1/tournaments/{id}/events").json().get("events", [])
            yield from (event for event in events if event["type"] == "tournament_ended")

    def _disputes(self):
        """The journal has each acknowledged dispute and ruling once, and its game shows a void."""
        opened, ruled = Counter(), defaultdict(list)
        for entry in self._of_disputes:
            id = entry["data"]["dispute"]
            if entry["type"] == "dispute_opened":
                opened[id] += 1
            else:
                ruled[id].append(entry["data"]["outcome"])
        for id in opened.keys() | self._ledger.disputes.keys():
            if (opened[id], ruled[id]) != (1, self._ledger.disputes.get(id)):
                yield f"dispute {id}: the journal does not have just what was acknowledged"
        for game in {each["data"]["game"] for each in self._rulings} & self.logs.keys():
            if self._api.get(f"/v1/games/{game}")["game"]["voided"] != (game in self.void):
                yield f"game {game}: `voided` does not follow its newest ruling"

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
            for game, log in self.logs.items()
            if game not in self.void
        )
        try:
            eventually(lambda: self._api.get("/v1/stats")["games_ended"] == ended, self._patience)
        except AssertionError:
            yield f"the statistics do not count the {ended} games that have ended, and stand"
