"""What HTTP callers need around `handle`: repeats, long actions in batches, and the rate limit."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec import convert

from events.errors import NoSuchGame, Refused, Unavailable
from events.games.history import History
from events.games.store import GameStore
from events.schema.ids import new_game_id
from events.schema.people import People
from events.store.event_store import PAGE
from projections.game import replay
from projections.game.replay import Snapshot
from projections.game.state import GameState
from projections.game_index import Listing, index_bytes
from service.accounts.tokens import Caller, digest_of
from service.games.actions import JOIN_LABEL, Action, NewGame, seating, token_of
from service.games.cache import Loaded
from service.games.decider import GAME, Attempt, Automatic, Creation, IdTaken, Plan
from service.games.repository import GameRepository, Outcome
from service.games.rules.commands import Command, Resume
from service.handling.idempotency import UNKEYED, Repeated, Request, RequestRecord
from service.handling.traced import Handle
from service.limits.rate_limit import RateLimiter


@dataclass(frozen=True)
class CommandHandler:
    store: GameStore
    repository: Callable[..., GameRepository]
    partitions: int
    now: Callable[[], int]
    handle: Handle

    def create(self, order: NewGame, request: Request, limiter: RateLimiter) -> Outcome:
        game = self._id_for(order, request, limiter)
        repository = self.repository(game, request, limiter.on_read, is_new=True)
        command, people = seating(order, partial(token_of, repository.record, request))
        with suppress(Repeated):
            creation = Creation(game, command, people, self.now(), limiter.payer)
            self.handle(GAME, repository, creation)
        return repository.outcome or self._outcome_of(repository.record, request, limiter)

    def act(
        self, game: str, action: Action, caller: Caller, request: Request, limiter: RateLimiter
    ) -> Outcome:
        """Does the whole action, in batches if it is long, or what an earlier try left of it."""
        repository = self.repository(game, request, limiter.on_read)
        repository.before_append = partial(_charge, limiter, bool(request.id))
        while not repository.record.done:
            try:
                if not self.handle(
                    GAME, repository, self._next(action, caller, request, repository.record)
                ):
                    break
            except Repeated:
                continue
            except Refused:
                # A refusal that rests on cached state is decided again from the store.
                if not repository.is_cached:
                    raise
                repository.forget()
        return repository.outcome or self._outcome_of(repository.record, request, limiter)

    def create_once(self, game: str, order: NewGame, payer: str | None) -> None:
        """Makes a game of the service's own, unless it is there. Nobody gets its host's token."""
        command, people = seating(order, lambda label: secrets.token_hex(20))
        with suppress(IdTaken):
            repository = self.repository(game, UNKEYED, None, is_new=True)
            self.handle(GAME, repository, Creation(game, command, people, self.now(), payer))

    def act_unasked(self, seen: Snapshot, command: Command) -> int:
        """Acts for the service, unless the game has moved on. Returns the number of new events."""
        repository = self.repository(seen.state.game, UNKEYED, None)
        repository.forget()
        return len(self.handle(GAME, repository, Automatic(command, self.now(), seen.version)))

    def _next(
        self, action: Action, caller: Caller, request: Request, record: RequestRecord
    ) -> Attempt | Automatic:
        if record.first:
            return Automatic(convert(record.rest or {}, Resume), self.now())
        if action.type != "join":
            return Attempt(action, caller, self.now())
        token = token_of(record, request, JOIN_LABEL)
        return Attempt(action, caller, self.now(), secrets.token_hex(16), digest_of(token))

    def _outcome_of(self, record: RequestRecord, request: Request, limiter: RateLimiter) -> Outcome:
        """Works out an earlier try's outcome again, from the events that it wrote."""
        history = self._read_replicated(record, request, limiter)
        if history.version == record.last:
            snapshot = replay.current(history)
        else:
            limiter.replay(record.last)
            snapshot = replay.at_version(history, record.last)
        events = history.events(record.first - 1, min(record.last, record.first - 1 + PAGE))
        return Outcome(list(events), snapshot, history.people, record)

    def _read_replicated(
        self, record: RequestRecord, request: Request, limiter: RateLimiter
    ) -> History:
        """Reads the game once the replicas hold it, and checks that it still has the earlier try.

        A failover since the record was read may have lost that try, and given its versions to
        another player's events.
        """
        with suppress(NoSuchGame):
            history = self.store.read(record.subject, limiter.on_read, request.id, replicated=True)
            kept = RequestRecord.from_bytes(history.request) if history.request else None
            is_kept = kept is not None and kept.salt == record.salt and kept.last >= record.last
            if history.version >= record.last and (is_kept or not request.id):
                return history
        raise Unavailable("Redis has just lost an earlier try of this request.")

    def _id_for(self, order: NewGame, request: Request, limiter: RateLimiter) -> str:
        """Returns a new game's id, or for a repeat the id that its first try reserved."""
        game = new_game_id(self.partitions)
        if request.id and (earlier := self.store.created_by(request.id)):
            return earlier
        names = [seat.name for seat in order.seats if seat and seat.name]
        limiter.create(index_bytes(names, len(list(filter(None, order.reserved())))))
        return self.store.reserve_id(request.id, game) if request.id else game


def _charge(
    limiter: RateLimiter, keyed: bool, record: RequestRecord, game: Loaded | None, plan: Plan
) -> None:
    """Pays for a batch before it is stored. Whoever joins also pays for the index's growth."""
    if record.first:
        return limiter.before_writing_more(len(plan))
    growth = 0
    if game and plan.newcomers:
        after = _indexed(plan.decision.state, game.people | plan.newcomers)
        growth = after - _indexed(game.snapshot.state, game.people)
    return limiter.before_writing(len(plan), keyed, growth)


def _indexed(state: GameState, people: People) -> int:
    listing = Listing.of(state, people)
    return index_bytes(listing.names(), len(listing.players()))
