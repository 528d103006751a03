import pytest

from events.redis import topology
from tests.support.nodes import store_at
from tests.support.secured_redis import LOGIN, MARK, Server, tls_options


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        (f"redis://:{MARK}/x@127.0.0.1", "escape"),
        (f"redis://:1/{MARK}@127.0.0.1", "escape"),
        (f"redis://:{MARK}#x@127.0.0.1", "escape"),
        (f"redis://:[{MARK}]@127.0.0.1", "escape"),
        (f"redis+cluster://:{MARK}?x@127.0.0.1", "escape"),
        (f"redis+sentinel://:1/{MARK}@127.0.0.1/war", "escape"),
        (f"redis+sentinel://:{MARK}@127.0.0.1", "the primary's name"),
        (f"redis+cluster://:{MARK}@127.0.0.1:1,", "host"),
        (f"redis+cluster://:{MARK}@127.0.0.1/1", "database"),
        (f"redis+cluster://:{MARK}@127.0.0.1?ssl_ca_certs=ca.pem", "ssl_ca_certs"),
        (f"redis://127.0.0.1?pasword={MARK}", "pasword"),
        (f"redis+sentinel://127.0.0.1/war?sentinel_pasword={MARK}", "sentinel_pasword"),
        (f"redis+ring://:{MARK}@127.0.0.1", "redis+cluster://"),
    ],
)
def test_a_url_that_cannot_work_is_refused_at_once_and_never_quoted(url, advice):
    with pytest.raises(ValueError) as refused:  # noqa: PT011
        topology.from_url(url, timeout=1)
    assert advice in str(refused.value)
    assert MARK not in str(refused.value)


def test_one_server_with_tls_and_a_user(tmp_path, certificate):
    query = "&".join(f"{name}={value}" for name, value in tls_options(certificate).items())
    with Server(tmp_path / "redis", certificate, "user war on >other ~war:* +@all") as server:
        store_at(f"rediss://{LOGIN}{server.address}?{query}").call("SET", "war:a", "1")
        assert store_at(f"rediss://war:other@{server.address}?{query}").call("GET", "war:a") == b"1"
