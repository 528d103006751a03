"""Short ways to declare the fields of a reply."""

from typing import Any

from marshmallow import Schema, fields, validate


def text(*choices: str, null: bool = False) -> fields.String:
    return fields.String(
        required=True, allow_none=null, validate=validate.OneOf(choices) if choices else None
    )


def time(null: bool = False) -> fields.String:
    return fields.String(required=True, allow_none=null, metadata={"format": "date-time"})


def number(null: bool = False) -> fields.Integer:
    return fields.Integer(required=True, allow_none=null)


def flag() -> fields.Boolean:
    return fields.Boolean(required=True)


def one(schema: type[Schema], null: bool = False) -> fields.Nested:
    return fields.Nested(schema, required=True, allow_none=null)


def many(item: type[Schema] | fields.Field[Any], required: bool = True) -> fields.List[Any]:
    return fields.List(
        item if isinstance(item, fields.Field) else fields.Nested(item), required=required
    )


def shape(title: str, /, **members: Any) -> type[Schema]:
    return Schema.from_dict(members, name=title)
