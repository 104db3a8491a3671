"""What agents and guards have in common."""

import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from .declaration import Needs
from .host import HostCall, real_host
from .typed import Schema, json_schema, load_pydantic
from .wire import dumps

Export: TypeAlias = Callable[[str], Awaitable[str]]
"""Takes the JSON text of an input, and gives that of its answer."""


class Plugin:
    """Who a plugin is, and what it needs."""

    def __init__(
        self, name: str, version: str, description: str, vendor: str, needs: Needs | None, config: Schema | None
    ) -> None:
        if needs is not None and not isinstance(needs, Needs):
            raise TypeError(f"needs must be a Needs, such as Needs(kv=True), not {needs!r:.80}")
        self.name = name
        self.version = version
        self.description = description
        self.vendor = vendor
        self.needs = needs or Needs()
        self.config_schema = None if config is None else json_schema(config)

    def exports(self, host: HostCall | None = None) -> dict[str, Export]:
        """Give the module's exports, by their names without "baton_". The runtime calls it after initialisation."""
        if not self.name:
            raise ValueError("the plugin needs a name")
        if sys.modules.get("pydantic"):
            load_pydantic()
        identity = {
            "name": self.name,
            "version": self.version,
            "description": self.description,
            "vendor": self.vendor,
            "needs": {need: value for need, value in self.needs.to_json().items() if value},
            "config": self.config_schema,
        }
        describe = constant({key: value for key, value in identity.items() if value}, "the identity")
        return {"describe": describe} | self._exports(host or real_host())

    def _exports(self, host: HostCall) -> dict[str, Export]:
        raise NotImplementedError


def constant(value: Any, what: str) -> Export:
    text = dumps(value, what)

    async def export(_: str) -> str:
        return text

    return export
