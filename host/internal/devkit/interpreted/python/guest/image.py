"""Runs once, as the image is made. Whatever it imports costs a plugin nothing to import again."""

import gc
import importlib
import json
import pkgutil
import sys
import traceback
from pathlib import Path

from . import files, vetting
from .plugin import WitWorld

__all__ = ["WitWorld"]

# What plugins commonly import, and what those modules import only when they are first used.
_USUAL = """
base64 collections contextlib csv dataclasses datetime decimal enum functools hashlib importlib.resources
importlib.readers itertools json logging math pathlib re secrets string textwrap typing urllib.parse uuid
_strptime encodings.ascii encodings.idna encodings.latin_1 encodings.utf_8_sig unicodedata warnings
"""


def _import_dependencies() -> dict[str, str]:
    failed = {}
    for name in Path(files.OWN, "modules.txt").read_text().split():
        try:
            importlib.import_module(name)
        except BaseException as error:
            failed[name] = traceback.format_exception_only(error)[0].strip()
            vetting.note_failure(error)
    return failed


def _warm_pydantic() -> None:
    """pydantic imports most of itself when it is first used."""
    import pydantic

    class Sample(pydantic.BaseModel):
        count: int = pydantic.Field(gt=0)

    Sample.model_json_schema()
    pydantic.TypeAdapter(list[Sample]).json_schema()
    pydantic.create_model("Other", sample=(Sample, ...))


def _prepare() -> None:
    sys.dont_write_bytecode = True
    for name in _USUAL.split():
        importlib.import_module(name)
    failed = _import_dependencies()
    if "pydantic" in sys.modules:
        _warm_pydantic()
    for module in pkgutil.iter_modules([f"{files.OWN}/baton"], "baton."):
        importlib.import_module(module.name)
    licence = Path(files.LIBRARY, "LICENSE.txt").read_text("utf-8")
    Path(files.OWN, "report.json").write_text(
        json.dumps({"failed": failed, "lacking": vetting.lacking(), "licence": licence})
    )
    files.gather()
    gc.collect()
    gc.freeze()


_prepare()
