"""The form of a reply, in the part of JSON Schema that every provider takes."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, json

Schema = dict[str, Any]


def schema_of(form: type[Struct], choices: Mapping[str, list[str]]) -> Schema:
    """A field with no choices is left out. The limits are checked afterwards."""
    (top,), named = json.schema_components([form])

    def strict(schema: Schema) -> Schema:
        if "$ref" in schema:
            fields = named[schema["$ref"].rpartition("/")[2]]["properties"]
            properties: Schema = {}
            for name, field in fields.items():
                if name not in choices:
                    properties[name] = strict(field)
                elif choices[name]:
                    properties[name] = {"type": "string", "enum": choices[name]}
            return {
                "type": "object",
                "properties": properties,
                "required": list(properties),
                "additionalProperties": False,
            }
        if "items" in schema:
            return {"type": "array", "items": strict(schema["items"])}
        return {"type": "string", **schema} if "enum" in schema else {"type": schema["type"]}

    return strict(top)
