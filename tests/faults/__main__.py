"""`python -m tests.faults`, which `make faults` runs."""

import random
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from tests.faults import report, suite


@click.command()
@click.option("--seed", type=int, help="Fixes the order of faults. [default: a new one]")
@click.option(
    "--seconds",
    type=click.IntRange(0, 3600),
    default=100,
    show_default=True,
    help="How long to go on. Every fault happens at least once, and the checks come after.",
)
@click.option("--faults", type=click.IntRange(0, 5000), default=0, help="At least this many.")
@click.option(
    "--actions", type=click.IntRange(0, 10**6), default=0, help="At least this many acknowledged."
)
def main(seed, seconds, faults, actions):
    """Play through a real service while it is broken, and check that nothing was lost."""
    seed = random.randrange(1_000_000) if seed is None else seed
    folder = Path(tempfile.mkdtemp(prefix="war-faults-"))
    click.echo(f"Seed {seed}, {seconds} s. A run that fails leaves its data in {folder}.")
    with ProcessPoolExecutor(3) as pool:
        result = suite.run(folder, seed, seconds, faults=faults, actions=actions, each=pool.map)
    click.echo(err=True)
    click.echo("\n".join(report.lines(result)))
    if result.problems:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
