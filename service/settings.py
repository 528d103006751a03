"""Every setting. Each is a flag and a `WAR_*` variable, and both are made from this table."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from events.schema.ids import MAX_PARTITIONS

MIN_SECRET = 32
SETTINGS_VARIABLE = "WAR_SERVER_SETTINGS"
"""How the supervisor hands the settings to gunicorn, out of sight of `ps`."""

_WEEK = 7 * 24 * 3600


class Settings(Struct, frozen=True, kw_only=True):
    host: Annotated[str, Meta(description="The address to listen on.")] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, description="The port to listen on.")] = 8000
    workers: Annotated[int, Meta(ge=1, le=256, description="Worker processes.")] = 2
    data_dir: Annotated[
        str, Meta(description="The folder for the embedded Redis, the secret and the archive.")
    ] = "war-data"
    redis_url: Annotated[str, Meta(description="Use this Redis and not the embedded one.")] = ""
    redis_memory: Annotated[
        int, Meta(ge=0, description="MiB that the embedded Redis may use. 0 is half the machine's.")
    ] = 0
    secret: Annotated[
        str, Meta(description="What receipts are signed with, the same on every node.")
    ] = ""
    archive_url: Annotated[
        str, Meta(description="A folder or s3://bucket/prefix. [default: DATA_DIR/archive]")
    ] = ""
    archive_after: Annotated[
        int, Meta(ge=0, description="Seconds until an ended game is archived. 0 is never.")
    ] = _WEEK
    wait_replicas: Annotated[
        int, Meta(ge=0, description="Replicas that must hold a write before it is acknowledged.")
    ] = 0
    partitions: Annotated[
        int,
        Meta(
            ge=1, le=MAX_PARTITIONS, description="Partitions for new games. It can only be raised."
        ),
    ] = 1
    feed_seconds: Annotated[
        int, Meta(ge=0, description="Seconds for which the feed keeps an event.")
    ] = _WEEK
    feed_cap: Annotated[
        int, Meta(ge=1, description="The most events in a partition's feed, whatever groups need.")
    ] = 5_000_000
    rate_limit: Annotated[
        int, Meta(ge=0, description="Games or players a minute from one address. 0 is no limit.")
    ] = 600
    proxies: Annotated[
        int, Meta(ge=0, description="Proxies in front, whose X-Forwarded-For is trusted.")
    ] = 0
    cors_origins: Annotated[
        str, Meta(description="Origins whose pages may call the API, with commas between, or *.")
    ] = ""
    closed: Annotated[
        bool,
        Meta(description="Only app and admin tokens create, and only registered players join."),
    ] = False
    webhook_hosts: Annotated[
        str, Meta(description="Hosts that webhooks may go to, with commas between.")
    ] = ""
    log_origin: Annotated[
        str, Meta(description="The results log's name, such as war.example/log.")
    ] = ""
    log_witnesses: Annotated[
        str, Meta(description="Witnesses of the results log: `URL KEY`, with commas between.")
    ] = ""
    log_level: Annotated[
        Literal["info", "warning", "error"], Meta(description="`info` logs every request.")
    ] = "info"
    secret_as_given: str = ""
    """Not a flag. It is the secret with any blanks or quotes that were around it."""
    embedded: bool = False
    """Not a flag. It is set once `redis_url` has been pointed at the service's own Redis."""
