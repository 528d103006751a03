"""What a query string may hold."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validates_schema

from events.games.history import PAGE
from events.schema.ids import RANDOM_ID, exact_id
from events.schema.journal import ENTRY_TYPES
from events.schema.options import MAX_TAGS
from projections import disputes, game_index, standings
from service.api.http import fields as typed

LARGEST = 2**53
MAX_WAIT = 30


def _number(**options: Any) -> fields.Integer:
    return typed.whole(0, LARGEST, strict=False, **options)


def page_size(default: int) -> fields.Integer:
    return typed.whole(1, PAGE, strict=False, load_default=default)


class Query(Schema):
    error_messages = {"unknown": "Unknown parameter. /docs lists the parameters."}


class Moment(Query):
    version = _number()
    round = _number()
    at = typed.time()

    @validates_schema
    def at_most_one(self, data: dict[str, Any], **_: Any) -> None:
        if len(data) > 1:
            raise ValidationError("Give only one of `version`, `round` and `at`.", list(data)[-1])


class Events(Query):
    after = _number(load_default=0)
    limit = page_size(PAGE)


class Games(Query):
    status = typed.choice(game_index.STATUSES)
    name = typed.name()
    search = typed.search()
    tag = typed.Repeated(typed.tag(), 0, MAX_TAGS)
    player = typed.player_id()
    since = typed.time(data_key="from")
    until = typed.time(end_of_day=True, data_key="to")
    before = typed.position(game_index.POSITION, data_key="cursor")
    limit = page_size(50)


class Players(Query):
    external_id = typed.reference(required=True)


class League(Query):
    league = typed.reference()


class Standings(League):
    name = typed.name()
    search = typed.search()
    cursor = typed.position(standings.POSITION)
    limit = page_size(50)


class Disputes(Query):
    status = typed.choice(disputes.STATUSES)
    cursor = typed.position(disputes.POSITION)
    limit = page_size(50)


class Journal(Query):
    after = _number(load_default=0)
    hash = typed.sha256()
    limit = page_size(PAGE)
    type = fields.List(typed.choice(ENTRY_TYPES), load_default=list)
    game = typed.matching(f"[0-9]{{1,4}}-{RANDOM_ID}", "a game's id", exact_id)
