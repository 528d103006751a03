"""A tournament in lines of text. Every name in them is safe to print."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from projections.game.views import View
from service.cli import terminal
from service.cli.terminal import plain

_ERASED = "(erased)"
_STATUSES = {
    "open": "It has not started.",
    "playing": "It is being played.",
    "closing": "Every match is decided, and it waits for disputes.",
    "ended": "It has ended.",
    "cancelled": "It was cancelled.",
}
_FIGURES = {"place": "Place", "wins": "Won", "losses": "Lost", "draws": "Drawn"}


def names_in(tournament: View) -> dict[str, str]:
    """Returns each player's name by their id. Namesakes are told apart by how their ids begin."""
    names = {player["id"]: player["name"] or _ERASED for player in tournament["players"]}
    bearers = Counter(names.values())
    return {
        id: plain(name if bearers[name] == 1 else f"{name} ({id[:6]})")
        for id, name in names.items()
    }


def title(tournament: View) -> str:
    return plain(tournament["name"] or _ERASED)


def heading(tournament: View, url: str) -> Iterator[str]:
    kind, players = tournament["kind"].replace("_", " "), len(tournament["players"])
    yield title(tournament)
    yield plain(
        f"A {kind} of {terminal.count(players, 'player')}. {_STATUSES[tournament['status']]}"
    )
    yield plain(f"{url}/#/tournament/{tournament['id']}")


def whole(tournament: View, url: str) -> Iterator[str]:
    names = names_in(tournament)
    yield from heading(tournament, url)
    if names and not tournament["matches"]:
        yield from ["", "Players", *(f"  {plain(id)}  {name}" for id, name in names.items())]
    width = len(str(len(tournament["matches"])))
    for number, matches in groupby(tournament["matches"], itemgetter("round")):
        yield from ["", plain(f"Round {number}")]
        for match in matches:
            yield plain(f"  {match['number']:{width}}  {outcome(match, names)}")
            if notes := _notes(match, tournament["status"] == "playing"):
                yield plain(f"  {'':{width}}  {notes}")
    if gone := [names[player["id"]] for player in tournament["players"] if player["withdrawn"]]:
        yield from ["", f"Withdrawn: {', '.join(gone)}"]
    if tournament["places"]:
        yield from ["", *places(tournament["places"], names)]


def outcome(match: View, names: Mapping[str, str]) -> str:
    """Who meets in a match, and how it went."""
    absent = "nobody" if match["status"] == "decided" else "?"
    pair = " v ".join(names.get(player, absent) for player in match["players"])
    winner = names.get(match["winner"])
    return {
        None: pair,
        "bye": f"{winner} has a bye",
        "played": f"{pair}: {winner} won" if winner else f"{pair}: drawn",
        "forfeit": f"{pair}: {winner} won by forfeit",
        "both_absent": f"{pair}: both were absent",
    }[match["reason"]]


def places(rows: Sequence[View], names: Mapping[str, str]) -> Iterator[str]:
    """A player whose name is not known is shown by their id."""
    cells = ([*itemgetter(*_FIGURES)(row), names.get(row["player"], row["player"])] for row in rows)
    return terminal.columns([*_FIGURES.values(), "Player"], cells)


def listing(tournaments: Sequence[View]) -> Iterator[str]:
    facts = itemgetter("id", "status", "kind", "player_count")
    cells = ([*facts(each), title(each)] for each in tournaments)
    return terminal.columns(["Id", "Status", "Kind", "Players", "Name"], cells)


def _notes(match: View, is_playing: bool) -> str:
    notes = [f"game {match['game']}"] if match["game"] else []
    if match["voided"]:
        notes.append("which is void")
    if is_playing and match["status"] == "open":
        notes.append(f"open until {match['deadline']}")
    return ", ".join(notes)
