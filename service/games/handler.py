"""The one way that a game changes: load, decide, append, and on a conflict decide again."""

from collections.abc import Callable
from functools import partial

from events import keys
from events.errors import Refused, Unavailable
from events.log import History, Log
from events.store import Store
from events.streams import PAGE, REQUEST_SECONDS, Stored
from projections import replay
from service.accounts.limits import Meter
from service.accounts.tokens import Caller
from service.games.commands import Command, NewGame, Plan, plan_action, plan_game
from service.games.loader import Loaded, Loader
from service.games.requests import UNKEYED, Record, Request
from service.games.writer import Outcome, Writer
from service.rules.actions import Tick
from service.rules.decide import decide

MAX_CONFLICTS = 200


class Games:
    def __init__(
        self,
        store: Store,
        log: Log,
        partitions: int,
        now: Callable[[], int],
        on_conflict: Callable[[], None],
    ) -> None:
        self.loader = Loader(log)
        self.writer = Writer(log.streams, self.loader, on_conflict)
        self._store = store
        self._log = log
        self._partitions = partitions
        self._now = now

    def create(self, order: NewGame, request: Request, meter: Meter) -> Outcome:
        game = self._id_for(request, meter)
        record = request.begin(game)
        now = self._now()
        plan = plan_game(game, order, partial(record.token, request, game), now)
        result = self.writer.append(None, plan, now, request, record)
        if isinstance(result, Outcome):
            return result
        if result.request is None:
            raise _busy()
        return self._render_again(Record.matching(result.request, request), meter)

    def act(
        self, game: str, command: Command, caller: Caller, request: Request, meter: Meter
    ) -> Outcome:
        record, conflicts = request.begin(game), 0
        loaded, guessed = self.loader.guess(game), True
        while conflicts < MAX_CONFLICTS:
            if loaded is None:
                loaded, record = self._take(
                    self._log.streams.load(game, request.id), request, record
                )
                guessed = False
            now = max(self._now(), loaded.game.time)

            if record.first:
                # The request has written before: this is a repeat, or a long action's next batch.
                rest = (
                    not record.done and record.rest and decide(loaded.game.table, record.rest, now)
                )
                if not rest or not rest.facts:
                    return self._render_again(record, meter)
                plan = Plan(rest)
            else:
                try:
                    plan = plan_action(
                        command, caller, loaded, partial(record.token, request, game), now
                    )
                except Refused:
                    if not guessed:
                        raise
                    loaded = None
                    continue

            meter.before_writing(len(plan.decision.facts))
            result = self.writer.append(loaded, plan, now, request, record)
            if isinstance(result, Stored):
                loaded, record = self._take(result, request, record)
                guessed, conflicts = False, conflicts + 1
                continue
            meter.after_writing(len(plan.decision.facts))
            if not record.first and result.record.done:
                return result
            loaded, record = Loaded(result.game, result.people), result.record
        raise _busy()

    def tick(self, game: str) -> None:
        """Do what the clock has to. Of two nodes that try, the second finds nothing due."""
        stored = self._log.streams.load(game)
        for _ in range(MAX_CONFLICTS):
            loaded = self.loader.take(game, stored)
            now = max(self._now(), loaded.game.time)
            decision = decide(loaded.game.table, Tick(), now)
            if not decision.facts:
                self.writer.derive(loaded.game)
                return
            result = self.writer.append(loaded, Plan(decision), now, UNKEYED, UNKEYED.begin(game))
            if isinstance(result, Outcome) and not decision.rest:
                return
            stored = result if isinstance(result, Stored) else self._log.streams.load(game)

    def _take(self, stored: Stored, request: Request, record: Record) -> tuple[Loaded, Record]:
        """A twin of the request may have written meanwhile. Its record then stands."""
        loaded = self.loader.take(record.subject, stored)
        if stored.request:
            return loaded, Record.matching(stored.request, request)
        return loaded, request.begin(record.subject) if request.id else record

    def _render_again(self, record: Record, meter: Meter) -> Outcome:
        # An earlier try may have been stored and yet not have reached the replicas.
        history = History(
            self._log, record.subject, self._log.streams.load(record.subject, wait=True)
        )
        if history.version == record.last:
            game = replay.current(history)
        else:
            meter.replay(record.last)
            game = replay.at_version(history, record.last)
        events = history.events(record.first - 1, min(record.last, record.first - 1 + PAGE))
        return Outcome(list(events), game, history.people, record)

    def _id_for(self, request: Request, meter: Meter) -> str:
        """A repeat must find the first try's game, in whichever partition that was made."""
        game, claim = keys.new_game_id(self._partitions), f"war:{{{request.id}}}:creates"
        claimed = self._store.call("GET", claim) if request.id else None
        if claimed is None:
            meter.create()
            if request.id:
                claimed = self._store.write("SET", claim, game, "NX", "GET", "EX", REQUEST_SECONDS)
        return claimed.decode() if claimed else game


def _busy() -> Unavailable:
    return Unavailable("The game kept changing while this request was decided.", "game_busy")
