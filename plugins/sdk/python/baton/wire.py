"""JSON as the host reads and writes it."""

import dataclasses
import json
import math
import sys
from collections.abc import Mapping
from datetime import date, time
from enum import Enum
from typing import Any, ClassVar, Self

# The host refuses JSON that is nested deeper.
MAX_DEPTH = 64


class Record:
    """The base of a dataclass that crosses as a JSON object.

    The field `from_` has the key "from". A field that is more than plain JSON names its reader in the metadata "read".
    """

    __slots__ = ()
    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Read a parsed object, without its nulls and the fields that a later host may add."""
        fields = {}
        for name, field in cls.__dataclass_fields__.items():
            value = data.get(name.removesuffix("_"))
            if value is not None:
                reader = field.metadata.get("read")
                fields[name] = reader(value) if reader else value
        return cls(**fields)

    @classmethod
    def list_from_json(cls, items: list[Any] | None) -> list[Self]:
        return [cls.from_json(item) for item in items or ()]

    def to_json(self) -> dict[str, Any]:
        """Give the fields that are not None."""
        names = self.__dataclass_fields__
        return {name.removesuffix("_"): value for name in names if (value := getattr(self, name)) is not None}


def _plain(value: Any) -> Any:
    """Take a value that the json module does not know one step closer to JSON."""
    if isinstance(value, Record):
        return value.to_json()
    if isinstance(value, date | time):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Enum):
        return value.value
    if not isinstance(value, type):
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json", by_alias=True)
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # Whatever pydantic has read into a dataclass, such as a Decimal or a set, it can also write.
    if core := sys.modules.get("pydantic_core"):
        try:
            return core.to_jsonable_python(value)
        except core.PydanticSerializationError:
            pass
    raise TypeError(f"is of type {type(value).__name__}; convert it to a dict, a list, a string or a number")


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain).encode


def dumps(value: Any, what: str) -> str:
    """Write JSON, or raise a ValueError that names the part of `what` that JSON cannot hold."""
    try:
        text = _encode(value)
        if not text.isascii():
            text.encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot write {what} as JSON: {_fault(value, '', 0) or error}") from None
    return text


def _fault(value: Any, path: str, depth: int) -> str | None:
    """Find what the encoder refused, since it does not say where."""
    name = path.removeprefix(".") or "it"
    if depth > MAX_DEPTH:
        return f"{name:.60}... holds itself, or is nested more than {MAX_DEPTH} deep"
    if isinstance(value, str):
        whole = value == escape_surrogates(value)
        return None if whole else f"{name} has a lone surrogate, which is not text; check how it was decoded"
    if isinstance(value, float):
        return None if math.isfinite(value) else f"{name} is {value}; use None or a string for that"
    if isinstance(value, dict):
        parts = [(f"{path}.{escape_surrogates(str(key))}", item) for key, item in value.items()]
    elif isinstance(value, list | tuple):
        parts = [(f"{path}[{index}]", item) for index, item in enumerate(value)]
    elif value is None or isinstance(value, int):
        return None
    else:
        try:
            parts = [(path, _plain(value))]
        except (TypeError, ValueError) as error:
            return f"{name} {error}"
    for place, item in parts:
        if fault := _fault(item, place, depth + 1):
            return fault
    return None


def escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


async def resolved(value: Any) -> Any:
    """Give what a function returned, whether it was a def or an async def."""
    while hasattr(value, "__await__"):
        value = await value
    return value
