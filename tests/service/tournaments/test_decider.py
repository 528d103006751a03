"""The rules alone: given these events, when this command, then these events."""

import json
import random
import subprocess
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from events.schema import timestamps
from events.schema.digests import digest
from events.schema.event_types import Rules
from events.schema.tournament_events import Recorded, Sighting, TournamentCreated
from service.tournaments import commands, pairings
from service.tournaments.decider import decide
from service.tournaments.state import evolve
from tests.browser.programs import required_program

SEED = "5" * 64


class Bracket:
    def __init__(self, kind, count):
        self.state, self.now, self.events = None, 0, []
        players = [f"p{number}" for number in range(count)]
        facts = (kind, "", None, digest(SEED), players, Rules(), None, False, {}, 10, 0)
        self.when(commands.Create(TournamentCreated(*facts)))
        self.when(commands.Start(SEED))

    def when(self, command):
        events = decide(self.state, commands.Timed(command, self.now))
        for event in events:
            self.events.append(event)
            time = timestamps.to_text(self.now)
            self.state = evolve(self.state, Recorded.sealed("t", len(self.events), time, event, ""))
        return events

    def twice(self, command):
        events = self.when(command)
        assert self.when(command) == []
        return events

    def open(self):
        ready = self.state.ready_matches()
        self.twice(commands.Open({m.number: f"0-{self.state.next_game(m)}" for m in ready}))
        return [match for match in self.state.matches if match.status == "open"]

    def settle(self, match, stage, winner=None, missing=()):
        seen = Sighting(1, "", stage, winner, list(missing))
        return self.twice(commands.Settle(match.number, match.game, seen, True))


@given(st.sampled_from(["knockout", "round_robin"]), st.integers(2, 13), st.integers())
def test_every_tournament_ends_and_its_places_follow_from_its_matches(kind, count, seed):
    bracket, chance = Bracket(kind, count), random.Random(seed)
    for step in range(1000):
        if not (matches := bracket.open()):
            break
        match, state, roll = chance.choice(matches), bracket.state, chance.random()
        if roll < 0.1 and step < 100:
            before = state.matches
            void = chance.choice([each for each in before if each.game])
            reopened = {event.match for event in bracket.twice(commands.Void(void.game))}
            rested = {void.number}
            while (void := state.next_match(void)) and void.status != "waiting":
                rested.add(void.number)
            assert reopened == rested
        elif roll < 0.15 and (staying := sorted(state.players.keys() - state.withdrawn)):
            bracket.when(commands.Withdraw(chance.choice(staying), "player"))
        elif roll < 0.4:
            bracket.now += 10_000
            assert bracket.settle(match, "lobby", None, chance.choice([[0], [1], [0, 1]]))
        else:
            assert bracket.settle(match, "played", chance.choice([0, 0, 1, 1, None]))
    bracket.twice(commands.Finish(bracket.state.version))

    state = bracket.state
    places, matches = {each.player: each for each in state.result.places}, state.matches
    assert (state.status, places.keys()) == ("ended", state.players.keys())
    won = Counter(match.winner for match in matches if match.reason != "bye")
    met = Counter(p for match in matches if match.reason != "bye" for p in match.players)
    for player, place in places.items():
        assert (place.wins, place.wins + place.losses + place.draws) == (won[player], met[player])
    if kind == "round_robin":
        assert Counter(frozenset(m.players) for m in matches) == Counter(
            map(frozenset, combinations(places, 2))
        )
        for a, b in combinations(places.values(), 2):
            assert (a.place < b.place) == ((a.wins, -a.losses) > (b.wins, -b.losses))
        return
    firsts = [player for player, each in places.items() if each.place == 1]
    assert firsts == [*filter(None, [matches[-1].winner])]
    assert all(each.losses == (each.place > 1) and not each.draws for each in places.values())
    rounds_of_byes = [match.round for match in matches if match.reason == "bye"]
    assert rounds_of_byes == [1] * (len(matches) + 1 - count)
    for match in matches[:-1]:
        assert state.next_match(match).players[1 - match.number % 2] == match.winner


@pytest.mark.parametrize(
    ("count", "places"),
    [(2, [1, 2]), (3, [1, 2, 3]), (5, [1, 2, 3, 3, 5]), (11, [1, 2, 3, 3, *[5] * 4, *[9] * 3])],
)
def test_those_who_go_out_in_one_round_share_a_place(count, places):
    bracket = Bracket("knockout", count)
    while matches := bracket.open():
        bracket.settle(matches[0], "played", 0)
    (ended,) = bracket.when(commands.Finish(bracket.state.version))
    assert [each.place for each in ended.places] == places


def test_a_round_of_a_round_robin_opens_when_the_one_before_is_decided():
    bracket = Bracket("round_robin", 5)
    first, second = bracket.open()
    bracket.settle(first, "played", None)
    assert bracket.open() == [second]
    bracket.settle(second, "played", 1)
    assert [match.round for match in bracket.open()] == [2, 2]
    bracket.when(commands.Void(first.game))
    assert [match.round for match in bracket.open()] == [1, 2, 2]


def test_nobody_forfeits_before_the_deadline_whatever_the_manager_says():
    bracket = Bracket("knockout", 2)
    (match,) = bracket.open()
    bracket.now += 9_999
    assert bracket.settle(match, "lobby", None, [0]) == []
    bracket.now += 1
    (decided,) = bracket.settle(match, "lobby", None, [0])
    assert decided.winner == match.players[1]


BRACKETS_MANAGER = """
const { BracketsManager } = require("brackets-manager");
const { InMemoryDatabase } = require("brackets-memory-db");
async function pairs(type, count) {
  const storage = new InMemoryDatabase(), knockout = type === "single_elimination";
  const size = knockout ? 2 ** Math.ceil(Math.log2(count)) : count;
  const seeding = Array.from({ length: size }, (_, at) => (at < count ? `${at}` : null));
  const settings = knockout ? { seedOrdering: ["inner_outer"] } : { groupCount: 1 };
  const stage = { name: "x", tournamentId: 0, type, seeding, settings };
  await new BracketsManager(storage).create.stage(stage);
  const matches = await storage.select("match");
  return matches.map((m) => [m.round_id, m.opponent1?.id ?? null, m.opponent2?.id ?? null]);
}
(async () => {
  const all = [];
  for (let count = 2; count <= 32; count++)
    all.push([await pairs("single_elimination", count), await pairs("round_robin", count)]);
  console.log(JSON.stringify(all));
})();
"""


def test_pairings_agree_in_shape_with_brackets_manager(tmp_path):
    npm = required_program(["npm"], "Install Node.")
    packages = ("brackets-manager@1.11.1", "brackets-memory-db@1.0.6")
    options = ("--prefix=.", "--no-audit", "--no-fund", "--prefer-offline")
    subprocess.run(
        [npm, "install", *options, *packages], cwd=tmp_path, capture_output=True, check=True
    )
    ran = subprocess.run(
        ["node", "-e", BRACKETS_MANAGER], cwd=tmp_path, capture_output=True, check=True
    )
    for count, (knockout, round_robin) in enumerate(json.loads(ran.stdout), 2):
        for ours, theirs in ((pairings.knockout, knockout), (pairings.round_robin, round_robin)):
            sizes = Counter(round for round, *_ in theirs)
            assert [len(pairs) for pairs in ours(range(count))] == list(sizes.values())
        first_round = {(a, b) for round, a, b in knockout if round == 0}
        assert set(map(tuple, next(pairings.knockout(range(count))))) == first_round
