"""What the OpenAPI document and the schemas say is what the service does."""

import jsonschema
import pytest

from events.schema.digests import digest
from events.schema.event_types import EVENT_TYPES
from tests.support.api import ok, refusal
from tests.support.app import App
from tests.support.cup import Cup
from tests.support.receiver import Receiver


@pytest.fixture
def app(real_store, tmp_path):
    return App(real_store, tmp_path, webhook_hosts="127.0.0.1")


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            if method != "parameters":
                yield method.upper(), path, operation


def validate(value, schema, document):
    jsonschema.validate(value, schema | {"components": document["components"]})


def setting_of(app, operation, name, body):
    """Does what an example's summary asks for. Returns the path's parts and the token."""
    admin = app.token("admin")
    if operation in ("create_game", "register_player"):
        return {}, app.token("app") if name in ("tagged", "for_an_app") else None
    if operation == "rotate_webhook_secret":
        app.services.webhooks.put("one", "http://127.0.0.1/never-sent", ["game_ended"])
        return {"name": "one"}, admin
    if operation in ("put_group", "pull", "acknowledge", "put_webhook"):
        ok(app.call("PUT", "/v1/feed/groups/one", token=admin))
        return {"name": "one"}, admin
    if operation == "create_tournament":
        return {}, app.token("app")
    if operation == "act_in_tournament":
        players = [app.register(f"{name} {number}") for number in range(2)]
        cup = Cup(app, admin, players, app.manage)
        return {"tournament": cup.id}, cup.organiser if name == "start" else players[0]["token"]
    if operation == "audit_tournament_with_receipts":
        return {"tournament": Cup(app, admin, [], app.manage).id}, None
    if name in ("join", "join_with_entropy", "seat_a_bot", "cancel", "reveal"):
        game = app.create("Ann", None, format=2)
        if name == "reveal":
            game.act("join", name="Bob", commitment=digest(f"{game.id}:{body['entropy']}"))
            return {"game": game.id}, game.seats[1]
        return {"game": game.id}, None if name.startswith("join") else game.host
    game = app.create("Ann", {"bot": True}, rules={"max_rounds": 9})
    if operation == "act":
        if name == "flip":
            game.deal()
        return {"game": game.id}, game.seats[0] if name in ("flip", "resign") else game.host
    game.play()
    if name == "next_game":
        body["game"] = app.create().id
    if "outcome" in body:
        opened = app.post(f"{game.path}/disputes", {"claim": "Unfair"}, game.seats[0])
        return {"id": opened["dispute"]["id"]}, admin
    return {"game": game.id}, admin if name == "for_a_seat" else game.seats[0]


def test_every_body_has_examples_and_each_works_as_shown(app):
    document = app.get("/openapi.json")
    with_bodies = [each for each in operations(document) if "requestBody" in each[2]]
    assert len(with_bodies) >= 11
    for method, path, operation in with_bodies:
        content = operation["requestBody"]["content"]["application/json"]
        assert content["examples"], path
        for name, example in content["examples"].items():
            body = example["value"]
            validate(body, content["schema"], document)
            parts, token = setting_of(app, operation["operationId"], name, body)
            ok(app.call(method, path.format(**parts), body, token))


def play_every_type_of_event(app, format):
    hands = ["5S 2C 3C 4C AS 9H", "5H 2D 3D 4D KS 10H"]
    games = [app.played(hands=hands, format=format, rules={"max_rounds": 9})]
    games.append(game := app.create(None, {"bot": True}, "Cy", format=format, turn_seconds=9))
    secret = {"secret": "s" * 16} if format == 2 else {}
    commitment = {"resign_commitment": digest(f"resign:{game.id}:{'s' * 16}")} if secret else {}
    player = app.register(f"Format {format}")["token"]
    game.act("join", player, commitment=digest(f"{game.id}:{'e' * 16}"), **commitment)
    game.act("reveal", player, entropy="e" * 16)
    game.deal(), game.act("resign", player, **secret), game.act("resign", game.seats[2])
    games.append(app.create("Ann", None, format=format))
    games[-1].act("cancel", games[-1].host)
    return games


@pytest.mark.parametrize("format", [1, 2])
def test_every_event_fits_its_own_schema_and_no_other(app, seeded, format):
    document, games = app.get("/openapi.json"), play_every_type_of_event(app, format)
    schemas = {type: app.get(f"/v1/schemas/{type}") for type in EVENT_TYPES}
    events = [event for game in games for event in game.events()]
    assert {event["type"] for event in events} == set(EVENT_TYPES)
    for type, schema in schemas.items():
        assert jsonschema.validators.validator_for(schema) is jsonschema.Draft202012Validator
        in_document = document["components"]["schemas"][type.title().replace("_", "") + "Data"]
        assert schema.items() > in_document.items()
    for event in events:
        schema = schemas[event["type"]]
        jsonschema.validate(event["data"], schema)
        assert event["data"].keys() <= schema["properties"].keys()
        validate(event, {"$ref": "#/components/schemas/Event"}, document)
    for type, event in {event["type"]: event for event in events}.items():
        for field in event["data"]:
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate(event["data"] | {field: 0.5}, schemas[type])


def test_a_cloud_event_names_a_schema_that_is_served(app):
    app.create()
    accept = {"Accept": "application/cloudevents-batch+json"}
    event = ok(app.call("GET", "/v1/feed", token=app.token("feed"), headers=accept))[0]
    jsonschema.validate(event["data"], app.get(event["dataschema"]))
    assert app.get(f"/v1/schemas/{event['type'].upper()}") == app.get(event["dataschema"])
    assert refusal(app.call("GET", "/v1/schemas/nothing")) == (404, "schema_not_found")


def test_every_type_of_webhook_message_is_as_described(app, seeded):
    document, admin = app.get("/openapi.json"), app.token("admin")
    types = [*EVENT_TYPES, "dispute_opened", "dispute_ruled"]
    with Receiver() as receiver:
        receiver.subscribe(app, admin, types=types)
        game = play_every_type_of_event(app, 2)[0]
        opened = app.post(f"{game.path}/disputes", {"claim": "Unfair"}, game.seats[0])
        ruling = {"outcome": "void", "reason": "It was."}
        app.post(f"/v1/disputes/{opened['dispute']['id']}/ruling", ruling, admin)
        for thread in app.services.dispatcher.run():
            thread.join()
    body = document["webhooks"]["delivery"]["post"]["requestBody"]["content"]["application/json"]
    messages = {message["type"]: message for message in receiver.received}
    assert messages.keys() == set(types)
    for message in messages.values():
        validate(message, body["schema"], document)
