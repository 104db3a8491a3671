"""Storage."""

from typing import Any, overload

from .host import HostCall, call
from .typed import T, read


class KV:
    """Storage that is private to this plugin and user, and outlasts the conversation.

    A write takes effect at once, even if the turn then fails.
    """

    __slots__ = ("_host",)

    def __init__(self, host: HostCall) -> None:
        self._host = host

    @overload
    async def get(self, key: str) -> Any: ...
    @overload
    async def get(self, key: str, type_: type[T]) -> T | None: ...
    async def get(self, key: str, type_: type[Any] | None = None) -> Any:
        """Give the value of a key, as plain JSON or as a type, or None if there is none."""
        value = call(self._host, "kv", {"op": "get", "key": key}).get("value")
        return value if value is None or type_ is None else read(type_, value, f"the value of {key}")

    async def set(self, key: str, value: Any) -> None:
        self._set(key, value, {})

    async def swap(self, key: str, old: Any, value: Any) -> None:
        """Store a value only if the key holds `old`, or for None nothing. Otherwise raise ConflictError."""
        self._set(key, value, {"expect_absent": True} if old is None else {"expect": old})

    async def delete(self, key: str, *, expect: Any = None) -> None:
        """Remove a key. With `expect`, raise ConflictError unless it holds that."""
        call(self._host, "kv", {"op": "delete", "key": key} | ({} if expect is None else {"expect": expect}))

    async def keys(self, prefix: str = "") -> list[str]:
        return call(self._host, "kv", {"op": "list", "key": prefix}).get("keys") or []

    def _set(self, key: str, value: Any, condition: dict[str, Any]) -> None:
        if value is None:
            raise ValueError(f"cannot store None under {key!r}; delete the key instead")
        call(self._host, "kv", {"op": "set", "key": key, "value": value} | condition)
