"""Clients that play one game after another, in every way that a game can be written to."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.faults.client import PATIENCE_SECONDS, Broken, Client
from tests.faults.ledger import Ledger
from tests.support.waiting import eventually

ENDLESS = {"hands": ["AS 2S", "3H KH"], "rules": {"reshuffle": False}}
"""A deal that repeats itself until the round limit, at four events a round."""

_THINK_SECONDS = 0.01
_TURNS_OF_REST = 400
_RULINGS = ([], ["stands"], ["void"], ["void", "stands"], ["stands", "void"])


class Crowd:
    """Plays from entry to exit. No request is left without a final answer."""

    def __init__(self, nodes, seed=0, keyless=True, staff=None, sprinters=0):
        """A keyless client learns from a read that its flip is stored, and reads do not wait for
        replicas. So a crowd that meets a failover must have none.

        With `staff`, a token that may rule, some games are disputed. `sprinters` are further
        clients that only flip, for as long as fewer than `quota` actions are acknowledged.
        """
        self._styles = [self._strangers, self._host, self._marathon, self._rivals, self._cup]
        if keyless:
            self._styles.append(self._keyless)
        self._styles += [self._sprinter] * sprinters
        self.ledger, self.quota = Ledger(), 0
        self._nodes = nodes
        self._seed = seed
        self._staff = staff
        self._leaving = threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(len(self._styles))
        self._players = [self._pool.submit(self._keep_playing, style) for style in self._styles]
        return self

    def __exit__(self, *error):
        self._leaving.set()
        self._pool.shutdown()
        for player in self._players:
            player.result()

    def client(self):
        return Client(self._nodes, self.ledger)

    def play_on(self, actions=20):
        """Returns once so many more actions have been acknowledged."""
        goal = len(self.ledger.actions()) + actions
        eventually(lambda: len(self.ledger.actions()) >= goal, PATIENCE_SECONDS)

    def _keep_playing(self, style):
        client, chance = self.client(), random.Random(f"{self._seed} {style.__name__}")
        while not self._leaving.is_set():
            try:
                for _ in style(client, chance):
                    if self._leaving.wait(chance.uniform(0, 2 * _THINK_SECONDS)):
                        break
            except Broken as broken:
                self.ledger.problems.append(str(broken))
                self._leaving.wait(_THINK_SECONDS)

    def _strangers(self, client, chance):
        """They join, and then flip at the same moment, so their appends conflict."""
        seats = chance.randint(2, 4)
        rules = {"max_rounds": chance.randint(2, 30)}
        game = client.create({"seats": [None] * seats, "rules": rules})["game"]
        tokens = [client.act(game, None, type="join", name=f"P{n}")["token"] for n in range(seats)]
        game = client.act(game, tokens[0], type="deal")["game"]
        with ThreadPoolExecutor(seats) as hands:
            while not game["result"]:
                yield
                flips = [
                    hands.submit(client.act, game, tokens[seat], type="flip")
                    for seat in game["waiting"]
                ]
                game = max((flip.result()["game"] for flip in flips), key=lambda g: g["version"])

    def _sprinter(self, client, chance):
        made = client.create({"seats": ["Ann", "Bob"], "rules": {"max_rounds": 200}})
        game = client.act(made["game"], made["tokens"]["host"], type="deal")["game"]
        while not game["result"]:
            if len(self.ledger.actions()) >= self.quota or self._leaving.is_set():
                yield self._leaving.wait(0.1)
            else:
                token = made["tokens"]["seats"][chance.choice(game["waiting"])]
                game = client.act(game, token, type="flip")["game"]

    def _keyless(self, client, chance):
        rules = {"max_rounds": chance.randint(5, 20)}
        made = client.create({"seats": ["Ann", {"bot": True}], "rules": rules})
        game = client.act(made["game"], made["tokens"]["host"], type="deal")["game"]
        while not game["result"]:
            yield
            game = client.flip_without_key(game, made["tokens"]["seats"][0])["game"]

    def _host(self, client, chance):
        made = client.create({"seats": ["Ann", "Bob", "Cy"], "rules": {"max_rounds": 12}})
        game = made["game"]
        while not game["result"]:
            yield
            rounds = chance.randint(1, 4)
            game = client.act(game, made["tokens"]["host"], type="play", rounds=rounds)["game"]

    def _rivals(self, client, chance):
        """Registered players, whose results go into the results log."""
        two = client.register(), client.register()
        for _ in range(10):
            game = client.create({"seats": [None, None], "rules": {"max_rounds": 3}})
            for player in two:
                client.act(game["game"], player["token"], type="join")
            client.act(game["game"], game["tokens"]["host"], type="play")
            if self._staff and chance.random() < 0.5:
                outcomes = chance.choice(_RULINGS)
                client.dispute(game["game"]["id"], two[0]["token"], self._staff, outcomes)
            for _ in range(_TURNS_OF_REST // 20):
                yield

    def _cup(self, client, chance):
        """Most players come to their matches, and the process manager does the rest."""
        players = [client.register() for _ in range(chance.randint(2, 3))]
        tokens, seen, seated = {player["id"]: player["token"] for player in players}, set(), {}
        order = {"name": "Cup", "kind": chance.choice(["knockout", "round_robin"])}
        order |= {"match_seconds": 2, "rules": {"max_rounds": 3}}
        made = client.send("POST", "/v1/tournaments", order, players[0]["token"])
        path = f"/v1/tournaments/{made['tournament']['id']}"
        for token in tokens.values():
            client.send("POST", f"{path}/actions", {"type": "enter"}, token)
        cup = client.send("POST", f"{path}/actions", {"type": "start"}, made["token"])["tournament"]
        while cup["status"] != "ended":
            for match in cup["matches"]:
                if match["status"] == "open" and match["game"] not in seen:
                    seen.add(match["game"])
                    for player in (each for each in match["players"] if chance.random() < 0.8):
                        if client.come_to_a_match(match["game"], tokens[player]):
                            seated[match["game"]] = tokens[player]
                token = match["reason"] == "played" and seated.pop(match["game"], None)
                if token and self._staff and chance.random() < 0.3:
                    client.dispute(match["game"], token, self._staff, ["void"])
            yield from range(10)
            cup = client.send("GET", path)["tournament"]

    def _marathon(self, client, chance):
        """One request that is written in two or three batches, and must stop where it was told."""
        made = client.create({"seats": ["Ann", "Bob"], **ENDLESS})
        rounds = chance.randint(300, 600)
        game = client.act(made["game"], made["tokens"]["host"], type="play", rounds=rounds)["game"]
        if game["round"] != rounds + 1:
            raise Broken(f"a play of {rounds} rounds played {game['round'] - 1}")
        for _ in range(_TURNS_OF_REST):
            yield
