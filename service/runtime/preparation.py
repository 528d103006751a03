"""What a node checks and sets in the store before it serves. Any number may do it at once."""

import logging
from contextlib import suppress
from itertools import product

from msgspec.structs import replace

from events.errors import Refused, Unavailable
from service.audit.receipts import Signer
from service.operations.doctor.data import WRONG_SECRET
from service.settings import Settings
from service.wiring import Services

_WEBHOOK_HOSTS = "webhook_hosts"
"""Noted in the store at each start, since `war doctor` cannot see the flags of `war serve`."""

logger = logging.getLogger(__name__)


def prepare_store(settings: Settings) -> Settings:
    """Returns the settings to serve with. Raises Refused if the store is not fit for use."""
    if not (settings.embedded or settings.archive_url):
        # Other nodes could not read an archive in this node's own folder.
        settings = replace(settings, archive_after=0)
    services = _with_the_stores_secret(Services.connect(settings))
    for finding in services.doctor.examine(skip=["games", "journal"]):
        if finding.fatal:
            raise Refused(finding.check, finding.text)
        logger.warning("%s", finding.text)
    metadata = services.metadata
    metadata.set_default("format", "1")
    if not services.keyring.adopt(services.signer.public_key):
        raise Refused("secret", WRONG_SECRET)
    try:
        services.archive.announce()
        services.projections.upgrade()
        if (metadata.get(_WEBHOOK_HOSTS) or "") != settings.webhook_hosts:
            metadata.set(_WEBHOOK_HOSTS, settings.webhook_hosts)
    except Unavailable as failure:
        # A store that takes no writes can still be read.
        services.incidents.report(failure)
    return replace(services.settings, partitions=metadata.raise_partitions(settings.partitions))


def as_last_started(services: Services) -> Services:
    """For the doctor: with the secret and the webhook hosts that a node would be using."""
    # The doctor's own checks report a store that cannot be read.
    with suppress(Unavailable):
        hosts = services.metadata.get(_WEBHOOK_HOSTS) or ""
        noted = replace(services.settings, webhook_hosts=hosts)
        return _with_the_stores_secret(Services(noted, services.redis))
    return services


def _with_the_stores_secret(services: Services) -> Services:
    """Puts back the blanks or quotes around a secret, if the store's key was made with them.

    Earlier releases did not trim the secret.
    """
    settings = services.settings
    with suppress(Unavailable):
        key = services.keyring.current()
        if not settings.secret or key in (None, services.signer.public_key):
            return services
        for start, quote, end in product(("", " "), ("", '"', "'"), ("", "\n", "\r", "\r\n", " ")):
            secret = f"{start}{quote}{settings.secret}{quote}{end}"
            if Signer.from_secret(secret).public_key == key:
                return Services(replace(settings, secret=secret), services.redis)
    return services
