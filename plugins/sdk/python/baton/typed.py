"""Reading JSON into a vendor's types. pydantic does it, and is imported on first use."""

import functools
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from .wire import dumps

if TYPE_CHECKING:
    from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")

Schema: TypeAlias = type[Any] | Mapping[str, Any] | bool
"""A JSON Schema, or a type from which pydantic makes one."""


def prepare(*types: Any) -> None:
    """Make types ready to be read, and their schemas ready to be sent. Call it at the top of a module.

    Any type works without this, but each call then prepares it again, which takes milliseconds.
    """
    for type_ in types:
        _schema(type_)


def read(type_: type[T], value: Any, what: str) -> T:
    """Read a JSON value as a type, or raise pydantic's ValidationError."""
    # As text, because a strict type takes a string for a date only from JSON.
    return read_text(type_, dumps(value, what), what)


def read_text(type_: type[T], text: str | bytes, what: str) -> T:
    # A pydantic model was prepared when its class was defined.
    validate = getattr(type_, "model_validate_json", None) or _adapter(cast(Any, type_)).validate_json
    try:
        return cast(T, validate(text))
    except ValueError as error:
        error.add_note(f"while reading {what}")
        raise


def json_schema(schema: Schema) -> Any:
    return schema if isinstance(schema, bool | Mapping) else _schema(cast(Any, schema))


def new_adapter(type_: Any, config: "ConfigDict | None" = None) -> "TypeAdapter[Any]":
    load_pydantic()
    from pydantic import TypeAdapter

    return TypeAdapter(type_, config=config)


def schema_of(adapter: "TypeAdapter[Any]") -> dict[str, Any]:
    from pydantic.json_schema import GenerateJsonSchema

    class Untitled(GenerateJsonSchema):
        """A field's title only repeats its name, and a model's prompt would pay for it."""

        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

    schema: dict[str, Any] = json.loads(dumps(adapter.json_schema(schema_generator=Untitled), "a schema"))
    return schema


@functools.cache
def load_pydantic() -> None:
    """Import pydantic, and make it set up what it would otherwise set up in each call."""
    try:
        from pydantic import TypeAdapter, ValidationError
    except ModuleNotFoundError as error:
        error.add_note('Tools and typed reads need pydantic: add "pydantic==2.14.4" to dependencies in pyproject.toml.')
        raise
    try:
        TypeAdapter(dict[str, list[int]]).validate_json('{"warm": [1, "up"]}')
    except ValidationError as error:
        error.errors()


@functools.cache
def _adapter(type_: Any) -> "TypeAdapter[Any]":
    return new_adapter(type_)


@functools.cache
def _schema(type_: Any) -> dict[str, Any]:
    return schema_of(_adapter(type_))
