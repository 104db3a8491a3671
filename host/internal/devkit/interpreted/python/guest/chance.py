"""Every call starts from one snapshot, and so would every random sequence."""

import os
import random
import weakref
from typing import Any

_seed = random.Random.seed
# The generators that nobody gave a seed of their own. A set would order them by address.
_unseeded: weakref.WeakKeyDictionary[random.Random, None] = weakref.WeakKeyDictionary()
_renewed: list[random.Random] = []


def _noting_seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
    if a is None:
        _unseeded[generator] = None
    else:
        _unseeded.pop(generator, None)
    _seed(generator, a, version)


setattr(random.Random, "seed", _noting_seed)  # noqa: B010


def settle() -> None:
    """Call it as initialisation ends."""
    _renewed[:] = [vars(random)["_inst"], *_unseeded]
    setattr(random.Random, "seed", _seed)  # noqa: B010


def renew() -> None:
    for generator in _renewed:
        _seed(generator, int.from_bytes(os.urandom(16)))
