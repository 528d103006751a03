"""The entry point. A command's module is imported only when it is run, so that each starts fast."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from events.errors import Refused, Unavailable
from service import __version__
from service.cli import typed
from service.cli.terminal import BadInput, Failure
from service.runtime.loading import kept_for_ever, opentelemetry_hidden

_MODULES = {
    "serve": "operator.serve",
    "play": "client.table.play",
    "replay": "client.table.replay",
    "tournament": "client.tournaments.command",
    "simulate": "client.simulate",
    "standings": "client.standings",
    "verify": "client.verdicts",
    "audit": "client.verdicts",
    "log": "client.log.command",
    "dispute": "client.disputes",
    "feed": "client.analytics.feed",
    "export": "client.analytics.export",
    "token": "operator.access",
    "secret": "operator.access",
    "journal": "operator.journal",
    "doctor": "operator.maintenance",
    "projections": "operator.projections",
    "rebuild": "operator.projections",
    "archive": "operator.maintenance",
    "erase": "operator.maintenance",
    "upgrade": "operator.upgrade",
    "backup": "operator.backups",
    "restore": "operator.backups",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = f"service.cli.{_MODULES[cmd_name]}"
        if module not in sys.modules:
            with kept_for_ever(), opentelemetry_hidden():
                import_module(module)
        command: click.Command = getattr(sys.modules[module], cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed.trim_variables()
        return super().parse_args(ctx, typed.trim_arguments(args))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Unavailable as error:
            raise Failure(f"{error.detail} {error.said}") from None
        except Refused as refusal:
            kind = BadInput if refusal.code == "bad_backup" else Failure
            raise kind(refusal.detail) from None
        except MemoryError:
            # Not exit 1, which from `war verify` would say that a game was forged.
            raise BadInput("The input needs more memory than this process may have.") from None
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python must not flush to it on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except OSError as error:
            raise Failure(f"{error.filename or 'A file'}: {error.strerror or error}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """An event-sourced service for the card game War, whose games anyone can verify.

    Each setting is a flag and a WAR_* variable. Exit 0 is success, 1 a failed check or
    operation, and 2 bad usage or input.
    """
    # A thread that reads a socket needs a turn for each piece, and by default waits 5 ms for one.
    sys.setswitchinterval(0.0005)
    # A page of events is thousands of objects, which are freed together and need no search.
    gc.set_threshold(20_000)
