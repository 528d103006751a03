"""`traceparent` in the log, and spans as an OTLP receiver on loopback gets them."""

import json
import os
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from events.redis import keys
from service import __version__
from service.handling.decider import handle
from service.monitoring.traces import tracer_from_variables
from tests.support import otlp
from tests.support.process import Service, environment, war

TRACE, PARENT = "5e" * 16, "c3" * 8
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def exports(monkeypatch):
    """What a receiver has been sent, to which the standard variable points."""
    received = []

    def decode(body):
        received.extend(ExportTraceServiceRequest.FromString(body).resource_spans)

    with otlp.receiver(decode) as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        yield received


def attributes(holder):
    return {a.key: a.value.string_value or a.value.int_value for a in holder.attributes}


@pytest.mark.parametrize(
    ("header", "logged"),
    [
        (TRACEPARENT, TRACEPARENT),
        (f"01-{TRACE}-{PARENT}-01-more", f"01-{TRACE}-{PARENT}-01"),
        (f"{TRACEPARENT}-more", None),
        (f"ff-{TRACE}-{PARENT}-01", None),
        (f"00-{'0' * 32}-{PARENT}-01", None),
        (f"00-{TRACE}-{'0' * 16}-01", None),
        (TRACEPARENT.upper(), None),
        ("war_admin_pasted_here", None),
    ],
)
def test_a_valid_traceparent_is_in_the_requests_line(app, capsys, header, logged):
    app.node(log_level="info").call("GET", "/healthz", headers={"traceparent": header})
    line = json.loads(capsys.readouterr().err)
    assert (line.get("traceparent"), line.get("trace_id")) == (logged, logged and TRACE)


def test_a_request_is_a_trace_that_holds_no_secret(exports, redis_server, tmp_path, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "cards")
    # Nothing is sent until the worker stops, so this also shows that a stop loses no span.
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
    with Service(tmp_path, redis_url=redis_server.url, workers=1) as service:

        def flip(game, number, sampled="01"):
            traceparent = f"00-{number:032x}-{PARENT}-{sampled}"
            headers = {
                "traceparent": traceparent,
                "tracestate": "a=Quixote",
                "X-Request-Id": game.id,
            }
            path = f"{game.path}/actions"
            return service.call("POST", path, {"type": "flip"}, game.seats[0], headers=headers)

        game, broken = service.create("Quixote", "Bob"), service.create("Quixote", "Bob")
        game.deal(), broken.deal()
        redis_server.client.set(keys.of_game(broken.id).people, "in the way")
        replies = [flip(game, 1), flip(game, 2), flip(broken, 3), flip(game, 4, sampled="00")]
        assert [reply.status_code for reply in replies] == [200, 409, 503, 409]
        service.post(f"{game.path}/disputes", {"claim": "Quixote cheats"}, game.seats[1])
        service.call("GET", f"/no/such/{game.id}?name=Quixote")

    resource = attributes(exports[0].resource)
    assert (resource["service.name"], resource["service.version"]) == ("cards", __version__)
    spans = [span for each in exports for scope in each.scope_spans for span in scope.spans]

    def trace(id):
        return sorted((s for s in spans if s.trace_id == id), key=lambda s: s.start_time_unix_nano)

    flipped, refused, failed, left_out = (trace(number.to_bytes(16)) for number in range(1, 5))
    request, *steps = flipped
    assert (request.name, request.parent_span_id.hex()) == ("POST /v1/games/<game>/actions", PARENT)
    assert [step.name for step in steps] == ["load", "decide", "append"]
    assert {step.parent_span_id for step in steps} == {request.span_id}
    assert refused[-1].name == "decide"
    assert attributes(refused[-1]) == {"war.outcome": "already_flipped"}
    assert [each[0].status.code for each in (flipped, refused, failed)] == [0, 0, 2]
    assert left_out == []

    lines = map(json.loads, service.log.read_text().splitlines())
    (line,) = (line for line in lines if line.get("route", "").endswith("/disputes"))
    _, *steps = trace(bytes.fromhex(line["trace_id"]))
    assert [step.name for step in steps] == ["load", "decide", "append"]

    listed = {"http.request.method", "http.route", "http.response.status_code", "war.outcome"}
    assert {key for span in spans for key in attributes(span)} == listed
    assert not [span for span in spans if span.events or span.status.message]
    secrets = (game.id, broken.id, game.host, *game.seats, "Quixote")
    assert [secret for secret in secrets if secret in str(exports)] == []


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        ({"SDK_DISABLED": "True"}, None),
        ({"TRACES_EXPORTER": "none"}, None),
        ({"EXPORTER_OTLP_ENDPOINT": " "}, None),
        ({"TRACES_EXPORTER": "zipkin"}, "the only exporter"),
        ({"EXPORTER_OTLP_PROTOCOL": "grpc"}, "the only protocol"),
        ({"SPAN_ATTRIBUTE_COUNT_LIMIT": "many"}, "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
    ],
)
def test_variables_that_turn_traces_off_or_cannot_be_followed(
    monkeypatch, caplog, variables, warning
):
    for name, value in {"EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", **variables}.items():
        monkeypatch.setenv(f"OTEL_{name}", value)
    assert tracer_from_variables() is None
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


def test_without_the_extra_the_variables_give_a_warning_that_names_it(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1")
    monkeypatch.delitem(sys.modules, "service.monitoring.tracer", raising=False)
    monkeypatch.setitem(sys.modules, "opentelemetry", None)
    assert tracer_from_variables() is None
    assert "pip install '.[otel]'" in caplog.text


def test_without_the_variables_nothing_is_wrapped(app):
    assert tracer_from_variables() is None
    assert app.services.handle is handle


def test_a_command_does_not_pay_for_the_extra():
    imported = war("doctor", "--help", env=environment() | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert ("redis.observability" in imported, "opentelemetry.trace" in imported) == (True, False)
