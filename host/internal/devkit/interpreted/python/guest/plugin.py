"""Loads the project, and runs its exports."""

import asyncio
import gc
import importlib
import json
import os
import random
import sys
from collections.abc import Callable, Coroutine

import wit_world

from . import chance, failure, files, loop

_EXPORTS = ("handle", "describe", "scope", "transfers", "accept", "guard")
_INITIALIZE = -1
_WHAT_IS_CARRIED = (
    "list a dependency under [project] in pyproject.toml; of the project's own files, a plugin leaves out "
    "those named like tests, the folders tests, build and dist, and any link to a folder"
)

type _Exports = dict[str, Callable[[str], Coroutine[object, object, str]]]

_exports: _Exports = {}
_loop = loop.Loop()


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    def run(self, number: int, given: bytes) -> None:
        try:
            if number == _INITIALIZE:
                _initialize(given)
            else:
                wit_world.answer(_call(_EXPORTS[number], given.decode()).encode())
        except BaseException as error:
            os.write(2, ("\n" + failure.describe(error)).encode(errors="backslashreplace"))
            wit_world.trap()


def _initialize(payload: bytes) -> None:
    start = payload.index(b"\n") + 1
    project = json.loads(payload[:start])
    for name, size in project["sizes"].items():
        files.add(f"{files.PROJECT}/{name}", memoryview(payload)[start : start + size])
        start += size
    files.mount()
    loop.install()
    # Otherwise the image's seed would make each build start differently.
    random.seed(0)
    _exports.update(_load(project["entry"]))
    asyncio.set_event_loop(_loop)
    chance.settle()
    # A collection in a call would otherwise write to every page of the heap.
    gc.collect()
    gc.freeze()


def _refuse_hidden_modules() -> None:
    """An import would silently give the module that the image already has."""
    for folder in (".", "src"):
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            module = name.removesuffix(".py")
            is_module = name != module or os.path.isfile(f"{folder}/{name}/__init__.py")
            if is_module and module in sys.modules and module != "__main__":
                file = os.path.normpath(f"{folder}/{name}")
                raise ImportError(f"{module} is also the name of a module that is built in; rename {file}")


def _load(entry: str) -> _Exports:
    module, name = entry.split(":")
    advice = "[tool.baton] entry in pyproject.toml names the module and the Agent or Guard in it"
    _refuse_hidden_modules()
    try:
        plugin = getattr(importlib.import_module(module), name, None)
    except ModuleNotFoundError as error:
        error.add_note(advice if error.name == module else _WHAT_IS_CARRIED)
        raise
    if plugin is None or not hasattr(plugin, "exports"):
        raise TypeError(f"{module} has no Agent or Guard named {name}; {advice}")
    exports: _Exports = plugin.exports()
    return exports


def _call(export: str, given: str) -> str:
    if export == "describe" and given == "exports":
        return json.dumps(list(_exports))
    chance.renew()
    return _loop.run(_exports[export](given))
