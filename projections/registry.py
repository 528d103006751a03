"""Every projection that the service keeps current."""

from pkgutil import resolve_name

from projections.projection import Projection

_REGISTERED = [
    "projections.disputes:DisputeList",
    "projections.game_index:GameIndex",
    "projections.leagues:Leagues",
    "projections.past_standings:PastStandings",
    "projections.standings:Standings",
    "projections.statistics:Statistics",
]

PROJECTIONS: list[Projection] = [resolve_name(name)() for name in _REGISTERED]
