"""What a node checks and sets in the store before it serves. Any number may do it at once."""

import logging

from msgspec.structs import replace

from events.errors import Refused, Unavailable
from service.operations.doctor.data import WRONG_SECRET
from service.settings import Settings
from service.wiring import Services

logger = logging.getLogger(__name__)


def prepare_store(settings: Settings) -> Settings:
    """Returns the settings to serve with. Raises Refused if the store is not fit for use."""
    if not (settings.embedded or settings.archive_url):
        # Other nodes could not read an archive in this node's own folder.
        settings = replace(settings, archive_after=0)
    services = Services.connect(settings)
    for finding in services.doctor.examine(skip=["games", "journal"]):
        if finding.fatal:
            raise Refused(finding.check, finding.text)
        logger.warning("%s", finding.text)
    services.metadata.set_default("format", "1")
    if not services.keyring.adopt(services.signer.public_key):
        raise Refused("secret", WRONG_SECRET)
    try:
        services.archive.announce()
        services.projections.upgrade()
    except Unavailable as failure:
        # A store that takes no writes can still be read.
        services.incidents.report(failure)
    return replace(settings, partitions=services.metadata.raise_partitions(settings.partitions))
