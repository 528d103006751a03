"""What a node checks and sets in the store before it serves. Any number may do it at once."""

import logging
from contextlib import suppress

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
    for finding in services.doctor.examine(skip=["games", "journal", "log"]):
        if finding.fatal:
            raise Refused(finding.check, finding.text)
        logger.warning("%s", finding.text)
    metadata = services.metadata
    services.upgrade.note_if_new()
    metadata.set_default("format", "1")
    if not services.keyring.adopt(services.signer.public_key):
        raise Refused("secret", WRONG_SECRET)
    if not services.upgrade.is_finished():
        logger.info("once every node is of this release, run `war upgrade finish`")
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
    """Returns services with the secret and webhook hosts that a node uses, for `war doctor`."""
    # The doctor's own checks report a store that cannot be read.
    with suppress(Unavailable):
        hosts = services.metadata.get(_WEBHOOK_HOSTS) or ""
        noted = replace(services.settings, webhook_hosts=hosts)
        return _with_the_stores_secret(Services(noted, services.redis))
    return services


def _with_the_stores_secret(services: Services) -> Services:
    """Takes the secret untrimmed if the store's key was made so, as by the first release."""
    untrimmed = services.settings.secret_as_given
    with suppress(Unavailable):
        if untrimmed and Signer.from_secret(untrimmed).public_key == services.keyring.current():
            return Services(replace(services.settings, secret=untrimmed), services.redis)
    return services
