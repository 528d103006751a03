"""What programs can rely on, as sets of lines that two releases can be compared by."""

import click

from service.cli.main import main

_BRANCHES = ("oneOf", "anyOf", "allOf")


def command_line(command=main, path="war"):
    """Every command, flag, variable and choice."""
    context = click.Context(command)
    lines = {path}
    for parameter in command.params:
        names = [*parameter.opts, *parameter.secondary_opts]
        lines |= {f"{path} {name}" for name in names}
        if parameter.envvar:
            lines.add(f"{path} ${parameter.envvar}")
        lines |= {f"{path} {names[0]}={each}" for each in getattr(parameter.type, "choices", ())}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            lines |= command_line(command.get_command(context, name), f"{path} {name}")
    return lines


def http(document):
    """Every route, parameter, status, media type, field and enum value of an OpenAPI document."""
    lines = set()
    for route, place, schema in _schemas(document):
        lines |= {route, f"{route} {place}"}
        for path, part in _parts(document, schema):
            lines.add(f"{route} {place}{path}")
            values = [part["const"]] if "const" in part else part.get("enum", ())
            lines |= {f"{route} {place}{path}={value}" for value in values}
    return lines


def required_inputs(document):
    """The fields and parameters that a request must have."""
    lines = set()
    for route, place, schema in _schemas(document):
        if place.startswith("body"):
            for path, part in _parts(document, schema):
                lines |= {f"{route} {place}{path}.{name}" for name in part.get("required", ())}
        elif place.startswith("required"):
            lines.add(f"{route} {place}")
    return lines


def _schemas(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            if method == "parameters":
                continue
            route = f"{method.upper()} {path}"
            for parameter in operation.get("parameters", ()):
                need = "required " if parameter.get("required") else ""
                yield route, f"{need}{parameter['in']} {parameter['name']}", parameter["schema"]
            messages = {"body": operation.get("requestBody", {}), **operation["responses"]}
            for place, message in messages.items():
                for media_type, content in message.get("content", {"": {}}).items():
                    yield route, f"{place} {media_type}".strip(), content.get("schema", {})


def _parts(document, schema, path=""):
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    yield path, schema
    for name, field in schema.get("properties", {}).items():
        yield from _parts(document, field, f"{path}.{name}")
    yield from _parts(document, schema.get("items"), f"{path}[]")
    for branch in (each for kind in _BRANCHES for each in schema.get(kind, ())):
        yield from _parts(document, branch, path)


if __name__ == "__main__":
    print(*sorted(command_line()), sep="\n")
