"""`war token` and `war secret`."""

from typing import get_args

import click
from click.core import ParameterSource
from msgspec.structs import asdict

from events.schema.journal_events import KeyRotated
from service.accounts.tokens import StaffRole
from service.audit.receipts import Signer
from service.cli import terminal
from service.cli.operator.options import opened, operator, require_secret, store_options
from service.runtime.embedded_redis import folder
from service.settings import Settings


@click.group()
def token() -> None:
    """Make, list and revoke tokens for staff."""


@token.command()
@click.option(
    "--role",
    required=True,
    type=click.Choice(get_args(StaffRole), case_sensitive=False),
    help="admin sees hidden cards, support finds any game and rules on disputes, "
    "app is for a product's own backend, and feed reads the feed.",
)
@click.option("--label", default="", help="A note to know the token by.")
@terminal.json_option
@store_options
def create(settings: Settings, role: StaffRole, label: str, as_json: bool) -> None:
    """Print a new token. It is not stored, so it cannot be shown again."""
    # In the wrong working folder, a new store would be made that no service uses.
    named = click.get_current_context().get_parameter_source("data_dir") != ParameterSource.DEFAULT
    with opened(settings, create=named) as services:
        staff, secret = services.staff.create(role, terminal.plain(label), operator())
    terminal.result({"id": staff.id, "role": role, "token": secret}, secret, as_json)


@token.command("list")
@terminal.json_option
@store_options
def list_tokens(settings: Settings, as_json: bool) -> None:
    """Show each token's id, role, label and last use, and then those that were revoked."""
    with opened(settings) as services:
        active, revoked = services.staff.active(), services.staff.revoked()
    if as_json:
        terminal.print_json(
            {"tokens": list(map(asdict, active)), "revoked": list(map(asdict, revoked))}
        )
        return
    for staff in active + revoked:
        used = f"(last used {staff.last_used_at})" if staff.last_used_at else "(no use noted)"
        notes = [staff.label, used, staff.revoked_at and f"REVOKED {staff.revoked_at}"]
        line = "  ".join(filter(None, [staff.id, f"{staff.role:7}", staff.created_at, *notes]))
        click.echo(terminal.plain(line))
    if not (active or revoked):
        terminal.note("There are no tokens. `war token create` makes one.")


@token.command()
@click.argument("id_or_token", metavar="ID")
@terminal.json_option
@store_options
def revoke(settings: Settings, id_or_token: str, as_json: bool) -> None:
    """Revoke a token, given by its id or as itself."""
    with opened(settings) as services:
        staff = services.staff.revoke(
            id_or_token.lower().removeprefix("bearer ").strip(), operator()
        )
    terminal.result(staff, f"Revoked the {staff.role} token {staff.id}.", as_json)


@click.group()
def secret() -> None:
    """Change the secret that receipts are signed with."""


@secret.command()
@terminal.json_option
@store_options
def rotate(settings: Settings, as_json: bool) -> None:
    """Make a new secret current. Old receipts and all tokens keep working.

    The new secret is WAR_SECRET. If that is not set, one is made and kept in the data folder.
    """
    require_secret(settings)
    with opened(settings) as services:
        key = Signer.from_secret(settings.secret or folder.keep_secret(settings)).public_key
        services.upgrade.note_if_new()
        services.keyring.rotate(key)
        services.recorder.record(KeyRotated(key), operator())
    terminal.result(
        {"key": key}, f"The current key is {key}. Restart each node to sign with it.", as_json
    )
