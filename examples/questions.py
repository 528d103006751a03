"""Answer two questions from the table of duckdb_consumer.py, and draw the answers if asked.

python examples/questions.py war.duckdb [picture.png]
"""

import sys
from math import sqrt
from pathlib import Path

import duckdb

GREEN, GOLD, GREY = "#2e7d4f", "#c98a1b", "#555555"


def text(name):
    return Path(__file__).with_name(f"{name}.sql").read_text()


def query(database, name):
    return database.sql(text(name))


def draw_lengths(axes, database):
    games, mean, median, *_ = query(database, "game_length").fetchall()[0]
    lengths = [rounds for (rounds,) in database.sql("SELECT rounds FROM games").fetchall()]
    axes.hist(lengths, bins=range(0, max(lengths) + 26, 25), color=GREEN, edgecolor="white")
    axes.axvline(median, color=GOLD, label=f"median: {median:.0f} rounds")
    axes.axvline(mean, color=GREY, linestyle="--", label=f"mean: {mean:.0f} rounds")
    axes.legend(frameon=False)
    axes.set(xlabel="Rounds", ylabel=f"Games, of {games:,}", xlim=0)
    axes.set_title("How long is a game?", loc="left", weight="bold")


def draw_aces(axes, database):
    rows = query(database, "four_aces").fetchall()
    bars = axes.bar(
        [f"{aces}\n{hands:,} hands" for aces, hands, _ in rows],
        [won for *_, won in rows],
        yerr=[1.96 * sqrt(won * (1 - won) / hands) for _, hands, won in rows],
        color=[GOLD if aces == 4 else GREEN for aces, *_ in rows],
        ecolor=GREY,
    )
    axes.bar_label(bars, [f"{won:.0%}" for *_, won in rows], padding=3)
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel="Aces dealt", ylabel="Hands that won, with 95% interval", ylim=(0, 1))
    axes.set_title("What are four aces worth?", loc="left", weight="bold")


def draw(database, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4), layout="constrained")
    for axes, draw_one in zip(figure.subplots(1, 2), (draw_lengths, draw_aces), strict=True):
        draw_one(axes, database)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


database = duckdb.connect(sys.argv[1], read_only=True)
database.execute(text("games"))
if not database.sql("FROM games LIMIT 1").fetchall():
    sys.exit("The table holds no finished two-player game under the default rules yet.")
print(query(database, "game_length"), query(database, "four_aces"), sep="")
if len(sys.argv) > 2:
    draw(database, sys.argv[2])
