"""What the schemas of all bodies and of all query strings have in common."""

from typing import Any

from marshmallow import Schema, pre_load


class Body(Schema):
    examples: dict[str, tuple[str, Any]] = {}
    """A summary and a body, keyed by name. /docs offers the first, and a test sends each."""
    error_messages = {
        "type": "Must be a JSON object.",
        "unknown": "Unknown field. /docs lists the fields.",
    }

    @pre_load
    def drop_nulls(self, data: Any, **_: Any) -> Any:
        """Treats null as left out, as many clients mean it, unless the field takes null."""
        if not isinstance(data, dict):
            return data
        return {
            name: value
            for name, value in data.items()
            if value is not None or name not in self.fields or self.fields[name].allow_none
        }


class Query(Schema):
    error_messages = {"unknown": "Unknown parameter. /docs lists the parameters."}
