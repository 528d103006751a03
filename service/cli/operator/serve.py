"""`war serve`."""

import socket
import sys
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import click
import psutil

from service.cli.operator.options import require_secret, settings_options
from service.runtime.server import supervisor
from service.settings import Settings

_WELCOME = """War is running at {url}{network}
Open that address to play, or /docs for the API. Ctrl-C stops it.

"""
_CLOSED = "It is closed. To create games and players, get a token: war token create --role app\n"
_FIRST_STEPS = """\
Create a game, play it out, and replay it. Take ID and HOST_TOKEN from the first reply:

  curl {url}/v1/games -d '{{"seats": ["Ann", "Bob"]}}'
  curl {url}/v1/games/ID/actions -H 'Authorization: Bearer HOST_TOKEN' \
-d '{{"type": "play"}}' -o played.json
  curl '{url}/v1/games/ID?round=1'
"""


@click.command()
@settings_options()
def serve(settings: Settings) -> None:
    """Run the whole service, on its own Redis unless --redis-url is given."""
    require_secret(settings)
    supervisor.serve(settings, partial(_welcome, settings.closed))
    if sys.stdout.isatty() and not settings.redis_url:
        click.echo(f"\nStopped. The games are kept in {Path(settings.data_dir).absolute()}.")


def _welcome(closed: bool, host: str, port: int) -> None:
    everywhere = ip_address(host).is_unspecified
    name = "127.0.0.1" if everywhere else f"[{host}]" if ":" in host else host
    own = _own_addresses() if everywhere else []
    network = "".join(
        f"\nTo play with friends on your network, open http://{address}:{port}" for address in own
    )
    click.echo(
        (_WELCOME + (_CLOSED if closed else _FIRST_STEPS)).format(
            url=f"http://{name}:{port}", network=network
        )
    )


def _own_addresses() -> list[str]:
    """Returns this machine's addresses on the network, at which a phone can reach it."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        address.address
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in up
        and not name.startswith(("docker", "br-", "veth", "virbr"))
        and address.family == socket.AF_INET
        and not ip_address(address.address).is_loopback
    ]
