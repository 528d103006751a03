"""Idempotency for a request whose whole reply is a count, such as of deliveries sent again."""

from collections.abc import Callable

from msgspec.structs import replace

from events.redis.client import RedisClient
from events.redis.keys import REQUEST_SECONDS
from service.handling.idempotency import Request, RequestRecord


def count_once(redis: RedisClient, request: Request, work: Callable[[], int]) -> int:
    """Does the work, unless an earlier try has finished it. Returns the first count.

    A try that was cut off leaves no record, so the work must be safe to do again.
    """
    if not request.id:
        return work()
    key = request.shared_key
    if earlier := redis.call("GET", key):
        return RequestRecord.matching(earlier, request).last
    record = replace(request.begin(""), last=work())
    redis.write("SET", key, record.to_bytes(), "NX", "EX", REQUEST_SECONDS)
    return record.last
