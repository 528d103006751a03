from msgspec.structs import asdict

from events.schema import chain, timestamps
from events.schema.cards import DECK
from events.schema.people import Personal
from service.audit.receipts import Receipt, Signer
from service.audit.record import parse_event_data
from service.games.rules import shuffle
from service.games.rules.commands import Join
from tests.support.table import VECTORS as V
from tests.support.table import Sitting


def test_commitments():
    assert shuffle.game_commitment(V["seed"]) == V["game_commitment"]
    assert shuffle.player_commitment(V["game"], V["entropies"][0]) == V["seat_0_commitment"]


def test_shuffles():
    key, again = shuffle.shuffle_key(V["game"], V["seed"], *V["entropies"]), V["reshuffle"]
    assert key.hex() == V["shuffle_key"]
    assert shuffle.shuffled(key, "deal", DECK) == V["deal"].split()
    assert (
        shuffle.shuffled(key, again["label"], again["cards"].split()) == again["shuffled"].split()
    )


def test_the_whole_game():
    seats = [Join("guest", "", entropy=entropy or None) for entropy in V["entropies"]]
    game = Sitting(seats, seed=V["seed"], game=V["game"])
    assert len(game.play().split()) == V["events_from_the_deal_on"]
    assert game.result() == V["result_with_two_seats_and_default_rules"]
    assert game.state.result.hands[1] == V["deal"].split()[1::2]


def test_the_chain():
    previous = ""
    for version, event in enumerate(V["chain"]):
        time, events = timestamps.from_text(event["time"]), [(parse_event_data(event, 1), None)]
        (sealed,), _ = chain.seal(V["game"], version, previous, time, events)
        assert sealed.hash == event["hash"]
        previous = sealed.hash


def test_a_name_digest():
    joined = V["chain"][1]
    assert Personal(**joined["personal"]).digest == joined["data"]["name_digest"]


def test_a_receipt():
    signed = Signer(bytes.fromhex(V["example_signing_key"])).sign(
        V["game"], 2, V["chain"][1]["hash"]
    )
    assert asdict(signed) == V["receipt"]
    assert signed.is_genuine()
    assert not Receipt(**{**V["receipt"], "version": 3}).is_genuine()
