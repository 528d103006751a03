"""Settings as flags and variables, and opening the store that they name."""

import getpass
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click
import httpx
import msgspec.inspect as inspect
from msgspec.structs import replace

from events.errors import Refused
from events.redis.admin import REWRITE_COMMANDS, File
from events.schema.journal import Actor
from service.cli.terminal import BadInput, Failure
from service.cli.typed import as_given, trim_variables, with_scheme
from service.operations.doctor.data import newer_format
from service.results_log.notes import NAME
from service.results_log.witnesses import parse_witnesses
from service.runtime.embedded_redis import folder
from service.runtime.embedded_redis.process import borrowed
from service.settings import MIN_SECRET, Settings
from service.webhooks.hosts import AllowedHosts
from service.wiring import Services

CliFunction = Callable[..., None]

SECONDS_FOR_AN_ANSWER = 30


class _Setting(click.Option):
    def value_from_envvar(self, ctx: click.Context) -> Any:
        """A Kubernetes Service named `war` sets WAR_PORT=tcp://... in every pod. It is ignored."""
        value = super().value_from_envvar(ctx)
        return None if self.name == "port" and str(value).startswith("tcp://") else value


def settings_options(*names: str) -> Callable[[CliFunction], CliFunction]:
    """Adds these settings, or all, and passes them to the command as its first argument."""
    table: Any = inspect.type_info(Settings)
    flags = [field for field in table.fields if isinstance(field.type, inspect.Metadata)]
    chosen = [field for field in flags if not names or field.name in names]

    def decorate(command: CliFunction) -> CliFunction:
        @wraps(command)
        def with_settings(**given: Any) -> None:
            settings = Settings(**{field.name: given.pop(field.name) for field in chosen})
            command(_checked(settings), **given)

        decorated: CliFunction = with_settings
        for field in reversed(chosen):
            decorated = click.option(
                f"--{field.name.replace('_', '-')}",
                envvar=f"WAR_{field.name.upper()}",
                cls=_Setting,
                type=_click_type(field.type.type),
                is_flag=field.default is False or None,
                default=field.default,
                help=field.type.extra_json_schema["description"],
                show_default=field.default != "",
                show_envvar=True,
            )(decorated)
        return decorated

    return decorate


store_options = settings_options(
    "data_dir", "redis_url", "redis_memory", "secret", "archive_url", "wait_replicas"
)


@contextmanager
def opened(
    settings: Settings, create: bool = False, check_format: bool = True
) -> Iterator[Services]:
    """Yields the services on the store that `war serve` would use, whether it is running or not."""
    with ExitStack() as stack:
        if not settings.redis_url:
            if not create and not Path(settings.data_dir, "redis").is_dir():
                raise BadInput(
                    f"There is no data in {Path(settings.data_dir).absolute()}. "
                    "Run this where `war serve` runs, or pass --data-dir or --redis-url."
                )
            secret = settings.secret or folder.kept_secret(settings)
            url = stack.enter_context(borrowed(folder.make(settings), settings.redis_memory))
            settings = replace(settings, redis_url=url, secret=secret, embedded=True)
        services = Services.connect(settings, SECONDS_FOR_AN_ANSWER)
        if check_format and (refusal := newer_format(services.metadata)):
            raise Failure(refusal)
        yield services


def settings_from_variables() -> Settings:
    """Reads the settings for `service.wsgi`, as `war serve` would with no flag."""
    found: list[Settings] = []
    trim_variables()
    try:
        click.command("wsgi")(settings_options()(found.append))([], standalone_mode=False)
        if not found[0].redis_url:
            raise BadInput(
                "Set WAR_REDIS_URL and WAR_SECRET. Only `war serve` can run the embedded Redis."
            )
        require_secret(found[0])
    except click.ClickException as error:
        raise Refused("bad_settings", error.format_message()) from None
    return found[0]


def operator() -> Actor:
    """Whoever runs this command, as the journal names them."""
    try:
        return Actor("operator", os.environ.get("SUDO_USER") or getpass.getuser())
    except (KeyError, OSError):
        return Actor("operator", str(os.getuid()))


def rewrite_files(services: Services) -> list[str]:
    """After an erasure, has Redis write its files anew. Returns a sentence for each that failed."""
    settings = services.settings
    files: list[File] = ["append-only file"]
    # No command tells whether another server has a snapshot, from a save point or a replica.
    if not settings.embedded or Path(settings.data_dir, "redis", "dump.rdb").exists():
        files.append("dump.rdb")
    return [
        f"The name may still be in Redis's {file} ({cause}). Run {REWRITE_COMMANDS[file]}."
        for file in files
        if (cause := services.admin.rewrite(file))
    ]


def require_secret(settings: Settings) -> None:
    if settings.redis_url and not settings.secret:
        raise BadInput(
            f"With --redis-url or WAR_REDIS_URL, set WAR_SECRET to {MIN_SECRET} random characters "
            "or more, the same on every node."
        )


def _checked(settings: Settings) -> Settings:
    settings = replace(
        settings,
        data_dir=str(Path(settings.data_dir).expanduser()),
        secret_as_given=as_given.get(settings.secret, ""),
        cors_origins=",".join(map(_origin, re.findall(r"[^\s,]+", settings.cors_origins))),
    )
    if 0 < len(settings.secret) < MIN_SECRET:
        raise BadInput(f"WAR_SECRET needs {MIN_SECRET} characters or more.")
    if settings.wait_replicas and not settings.redis_url:
        raise BadInput("The embedded Redis has no replicas to wait for. Pass --redis-url.")
    try:
        AllowedHosts(settings.webhook_hosts)
    except ValueError as error:
        raise BadInput(
            f"In --webhook-hosts or WAR_WEBHOOK_HOSTS, {error}. "
            "List each by its whole name, such as shop.example,10.0.0.5:8080."
        ) from None
    if not re.fullmatch(f"({NAME})?", settings.log_origin) or len(settings.log_origin) > 200:
        raise BadInput(
            "--log-origin or WAR_LOG_ORIGIN takes at most 200 characters, with no blank or +, "
            "such as war.example/log."
        )
    try:
        parse_witnesses(settings.log_witnesses)
    except ValueError as error:
        raise BadInput(f"In --log-witnesses or WAR_LOG_WITNESSES, {error}.") from None
    if "/" in settings.host or settings.host.count(":") == 1:
        raise BadInput(
            "--host or WAR_HOST takes only an address, such as 0.0.0.0. The port is --port."
        )
    try:
        Services.connect(replace(settings, redis_url=settings.redis_url or "redis://"))
    except (ValueError, TypeError) as error:
        raise BadInput(f"The Redis or archive URL cannot be used: {error}.") from None
    return settings


def _origin(address: str) -> str:
    """Returns a page's address as a browser names its origin, which is what must match."""
    if address in ("*", "null"):
        return address
    try:
        url = httpx.URL(with_scheme(address.lower()))
    except httpx.InvalidURL as error:
        raise BadInput(f"In --cors-origins or WAR_CORS_ORIGINS, {address}: {error}") from None
    return f"{url.scheme}://{url.netloc.decode()}"


def _click_type(kind: inspect.Type) -> click.ParamType[Any]:
    if isinstance(kind, inspect.IntType):
        return click.IntRange(kind.ge, kind.le)
    if isinstance(kind, inspect.LiteralType):
        return click.Choice(kind.values, case_sensitive=False)
    return click.BOOL if isinstance(kind, inspect.BoolType) else click.STRING
