"""Where webhooks may go: only to the hosts that the operator lists."""

import re

import httpx

MAX_URL = 2000

_PORTS = range(1, 65536)


class AllowedHosts:
    def __init__(self, listed: str) -> None:
        """Takes `host` or `host:port`, with commas between. Raises ValueError for anything else."""
        self._allowed = set(map(_host_and_port, re.findall(r"[^\s,]+", listed)))

    def check(self, text: str) -> str:
        """Returns the URL. Raises ValueError unless a webhook may go there."""
        try:
            url = httpx.URL(text := text.strip())
        except (httpx.InvalidURL, ValueError) as error:
            raise ValueError(f"It is not a URL: {error}".rstrip(".") + ".") from None
        if url.scheme not in ("http", "https") or not url.raw_host or len(text) > MAX_URL:
            raise ValueError(f"Give an http or https URL, of at most {MAX_URL:,} characters.")
        if url.userinfo:
            raise ValueError("Leave the user and password out. The signature says who sends.")
        host, port = _host(url), url.port or (443 if url.scheme == "https" else 80)
        if port not in _PORTS:
            raise ValueError("A port is 1 to 65535.")
        if not self._allowed & {(host, None), (host, port)}:
            raise ValueError(
                f"The operator has not listed {host} (port {port}) in --webhook-hosts."
            )
        return text


def _host_and_port(entry: str) -> tuple[str, int | None]:
    # People paste a URL, or an IPv6 address with no brackets.
    authority, _, path = entry.rpartition("://")[2].partition("/")
    if path.isdigit() and "://" not in entry:
        raise ValueError(f"{entry!a} is not a host, but a range of addresses")
    if authority.count(":") > 1 and "[" not in authority:
        authority = f"[{authority}]"
    try:
        # No port is the default of this scheme, so each one is kept.
        url = httpx.URL(f"any://{authority}")
        is_host = re.fullmatch(r"[\w:-]+(\.[\w:-]+)*", host := _host(url))
        if is_host and not url.userinfo and (url.port is None or url.port in _PORTS):
            return host, url.port
    except (httpx.InvalidURL, ValueError):
        pass
    raise ValueError(f"{entry!a} is not a host, or host:port")


def _host(url: httpx.URL) -> str:
    return url.raw_host.decode().removesuffix(".")
