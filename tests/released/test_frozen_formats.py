"""A format that has been released never changes. To change an event, add a format."""

import msgspec
import pytest

from events.schema import format1
from events.schema.formats import FORMATS, downcast, types_of, upcast
from service.audit.record import parse_events
from tests.support.forging import eventful_game

FORMAT_1 = {
    "game_created": "1 format rules seat_count commitment hands listed turn_seconds",
    "player_joined": "2 seat kind name_digest player entropy commitment",
    "entropy_revealed": "3 seat entropy",
    "cards_dealt": "4 counts aside_count",
    "card_flipped": "5 round seat card by",
    "war_declared": "6 round depth fighters",
    "cards_placed": "7 round seat count",
    "pile_collected": "8 round seat count",
    "pile_reshuffled": "9 round seat count",
    "player_eliminated": "10 round seat reason",
    "game_ended": "11 reason winner drawn rounds seed hands places",
}
FORMAT_2 = FORMAT_1 | {
    "game_created": FORMAT_1["game_created"] + " tags reserved",
    "player_joined": FORMAT_1["player_joined"] + " resign_commitment",
    "player_eliminated": FORMAT_1["player_eliminated"] + " secret",
}


@pytest.mark.parametrize(("format", "frozen"), [(1, FORMAT_1), (2, FORMAT_2)])
def test_tags_and_fields_are_as_released(format, frozen):
    assert frozen == {
        kind.type: " ".join([str(kind.__struct_config__.tag), *kind.__struct_fields__])
        for kind in types_of(format)
    }


def test_the_rules_of_formats_1_and_2_are_as_released():
    assert msgspec.json.encode(format1.Rules()) == (
        b'{"war_cards":3,"war":"tied","short_war":"lose","reshuffle":true,"ace":"high",'
        b'"max_rounds":10000}'
    )


@pytest.mark.parametrize("format", [1, 2])
def test_an_event_is_upcast_to_the_newest_form_and_back_without_loss(app, seeded, format):
    for event in parse_events(eventful_game(app, format).events())[0]:
        assert isinstance(event.stored, types_of(format))
        assert isinstance(event.data, types_of(max(FORMATS)))
        assert downcast(upcast(event.stored), format) == event.stored
