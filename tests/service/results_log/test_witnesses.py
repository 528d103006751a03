"""Witnesses cosign checkpoints, and one that is down or refuses holds up nothing."""

import shutil
import threading
from base64 import b64encode
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from tlog_scales.signing import Vkey, VkeySet
from werkzeug import Response

from events.redis import keys
from service.results_log import witnesses
from service.results_log.notes import WITNESS, Note, VerifierKey
from tests.service.results_log.dishonest import serving
from tests.service.results_log.test_log import play
from tests.support.damage import findings
from tests.support.metrics import scrape
from tests.support.process import Service
from tests.support.redis_server import free_port
from tests.support.results_log import Reader, append, fill, made_up
from tests.support.terminal import invoke
from tests.support.waiting import eventually
from tests.support.witness import Witness

PRIVATE = Ed25519PrivateKey.from_private_bytes(bytes(32))
KEY = VerifierKey("w.example", WITNESS, PRIVATE.public_key().public_bytes_raw())


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(witnesses, "RETRY_SECONDS", 0)


def is_cosigned(app, key):
    app.log_results()
    checkpoint = Reader(app).checkpoint
    return bool(VkeySet(Vkey.from_string(str(key))).verify(checkpoint.signatures, checkpoint))


def cosigning(request):
    checkpoint = Note.parse(request.get_data(as_text=True).partition("\n\n")[2]).checkpoint
    signature = PRIVATE.sign(f"cosignature/v1\ntime 7\n{checkpoint}".encode())
    return Response(f"— {KEY.name} {b64encode(KEY.id + (7).to_bytes(8) + signature).decode()}\n")


@contextmanager
def watched(app, answer):
    with serving(answer) as url:
        yield app.node(log_witnesses=f"{url} {KEY}")


@pytest.mark.slow
def test_a_witness_that_we_did_not_write_cosigns_and_refuses_a_fork(app, operator, tmp_path):
    witness, store = Witness(tmp_path), app.services.results_log.store
    node = app.node(log_witnesses=f"{witness.url} {witness.key}")

    def says(text):
        eventually(lambda: (node.log_results(), text in "".join(findings(app, "witnesses")))[1])

    says("does not answer")
    with witness:
        says("does not know this log")
    assert "not cosigned by witness.example" in operator.caught("--witness", witness.key)
    witness.trust(app.get("/v1/log"))
    with witness:
        for count in (0, 1, 3, 300):
            fill(store, count)
            eventually(lambda: is_cosigned(node, witness.key))
        assert operator.monitor("--witness", witness.key)[0] == 0
        assert is_cosigned(app.node(log_witnesses=f"{witness.url}={witness.key}"), witness.key)

        # It is asked from the wrong size, and with a key that it does not know beside its own.
        app.store.call("DEL", keys.LOG_WITNESSES())
        app.services.keyring.rotate("ab" * 32), fill(store, 1)
        eventually(lambda: is_cosigned(node, witness.key))
        assert findings(app, "witnesses") == []

        head = store.head()
        store.cut(head, 100, ""), append(store, made_up(300, seed=-1))
        shutil.rmtree(app.folder / "log")
        node = app.node(log_witnesses=f"{witness.url} {witness.key}")
        says("has cosigned another history")
        assert not is_cosigned(node, witness.key)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Response("", 500), "the status 500"),
        (Response("", 302, {"Location": "/"}), "the status 302"),
        (Response("0\n", 409), "keeps asking"),
        (Response("99\n", 409), "has seen 99 entries"),
        (Response("\x1b[2J", 409), "the status 409"),
        (Response(f"— {KEY.name} {b64encode(KEY.id + bytes(72)).decode()}\n"), "no signature"),
        (Response("x" * 100_000), "does not end"),
    ],
)
def test_one_that_refuses_shows_in_doctor_and_the_metrics_until_it_is_well(app, answer, said):
    answers = [lambda request: answer]
    with watched(app, lambda request: answers[-1](request)) as node:
        (game,) = play(node)
        eventually(lambda: (node.log_results(), findings(app, "witnesses"))[1])
        assert said in findings(app, "witnesses")[0]
        assert node.call("GET", f"{game.path}/proof").text.count("—") == 1
        assert _gauges(app) == (0, 1)
        answers.append(cosigning)
        eventually(lambda: is_cosigned(node, KEY))
    assert node.call("GET", f"{game.path}/proof").text.count("—") == 2
    eventually(lambda: _gauges(app) == (1, 0))


def _gauges(app):
    found = scrape(app)
    return tuple(found[f"war_log_witness_{name}", KEY.name] for name in ("up", "lag"))


def test_one_that_hangs_is_asked_once_and_its_late_answer_is_added(app, monkeypatch):
    monkeypatch.setattr(witnesses, "WAIT_SECONDS", 0.05)
    monkeypatch.setattr(witnesses, "_TIMEOUT_SECONDS", 60)
    may_answer, asked = threading.Event(), []

    def slow(request):
        asked.append(may_answer.is_set())
        may_answer.wait(60)
        return cosigning(request)

    with watched(app, slow) as node:
        for size in (1, 2):
            play(node), node.log_results()
            assert (app.get("/v1/log")["size"], is_cosigned(node, KEY)) == (size, False)
        may_answer.set()
        eventually(lambda: is_cosigned(node, KEY))
    assert asked == [False, True]


def test_a_running_service_has_one_witness_cosign_while_another_is_down(tmp_path):
    down = f"http://127.0.0.1:{free_port()} {KEY._replace(name='down.example')}"
    with (
        serving(cosigning) as url,
        Service(tmp_path, log_witnesses=f"{down}, {url} {KEY}") as service,
    ):
        (game,) = play(service)
        eventually(lambda: f"— {KEY.name} " in service.call("GET", f"{game.path}/proof").text, 5)
        key = service.get("/v1/log")["key"]
        assert service.war("log", "verify", "--key", key, "--witness", KEY).returncode == 0
        assert "The witness down.example does not answer" in service.war("doctor").stdout


def test_a_witness_that_is_no_longer_listed_is_forgotten(app):
    with watched(app, lambda request: Response("", 500)) as node:
        eventually(lambda: (node.log_results(), findings(app, "witnesses"))[1])
    app.node().log_results()
    assert findings(app, "witnesses") == []


@pytest.mark.parametrize(
    ("flag", "value", "said"),
    [
        ("--log-witnesses", "https://w.example", "needs a URL"),
        ("--log-witnesses", f"w.example {KEY}", "a key is a name"),
        ("--log-witnesses", f"https:// {KEY}", "needs a host"),
        ("--log-witnesses", f"https://a {KEY}, https://b {KEY}", "only once"),
        ("--log-origin", "my log", "no blank"),
    ],
)
def test_a_setting_that_cannot_be_used_stops_the_start(flag, value, said, tmp_path):
    ran = invoke("serve", flag, value, "--data-dir", tmp_path)
    assert (ran.exit_code, flag in ran.stderr, said in ran.stderr) == (2, True, True)
