"""Where the service is, going by an address or a game's link as a person gives it."""

import re
from urllib.parse import unquote

import httpx

from service.cli.typed import with_scheme
from service.trust import authorities

_ORIGIN = re.compile(r"https?://[\w.:@\[\]%-]+", re.IGNORECASE)
_ORIGIN_WITH_NO_SCHEME = re.compile(r"[\w.-]+(:\d+)?(?=/(#/|v1/games/|v1/tournaments/))")
_ONLY_A_PORT = re.compile(r":?(\d{1,5}(/.*)?)")
_A_ROUTE = re.compile(
    r"(.*)/(v1|docs|openapi\.json|(?:index|verifier)\.html|healthz|readyz|metrics)(/.*)?$",
    re.IGNORECASE,
)


def service_url(text: str) -> httpx.URL:
    """Returns the service's root, given that or any address on it, such as `.../v1/games`.

    Raises httpx.InvalidURL.
    """
    text = re.split("[?#]", text.strip())[0].lstrip("<(\"'").rstrip(">)\"'.,;")
    if port := _ONLY_A_PORT.fullmatch(text):
        text = f"127.0.0.1:{port[1]}"
    given = httpx.URL(text if "://" in text else f"http://{text}")
    path = _A_ROUTE.sub(r"\1", given.path)
    return given if path == given.path or _is_root(given) else given.copy_with(path=path)


def origin_of_link(link: str) -> str | None:
    """Returns the scheme and host of a link, even one inside a link checker's own."""
    link = unquote(unquote(link.strip()))
    if origins := _ORIGIN.findall(re.split("/(?:games?|replay|tournaments?)/", link)[0]):
        return str(origins[-1])
    if bare := _ORIGIN_WITH_NO_SCHEME.match(link):
        return with_scheme(bare[0])
    return None


def _is_root(url: httpx.URL) -> bool:
    """Asks whether the service is at this URL, since a gateway may put it under, say, /v1."""
    try:
        reply = httpx.get(f"{str(url).rstrip('/')}/v1/keys", timeout=5, verify=authorities())
        return "keys" in reply.json()
    except (httpx.HTTPError, ValueError, TypeError):
        return False
