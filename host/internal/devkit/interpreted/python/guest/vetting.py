"""Finds the dependencies that need what a plugin lacks, among the files that importing them ran."""

import re
import sys
import traceback
from pathlib import Path

from .files import PACKAGES

_SOCKETS = "sockets"
_THREADS = "threads or processes"

# An import that is indented, as under `try` or in a function, is taken to be optional.
_SIGNS = [
    (_SOCKETS, "imports", re.compile(r"^(?:import|from) (socket|ssl|socketserver|http\.client|smtplib)\b", re.M)),
    (_THREADS, "imports", re.compile(r"^(?:import|from) (multiprocessing)\b", re.M)),
    (_THREADS, "uses", re.compile(r"^class \w+\((?:threading\.)?(Thread)\)", re.M)),
    (
        _THREADS,
        "uses",
        re.compile(r"^[^#>`\n]*\b(Thread|ThreadPoolExecutor|ProcessPoolExecutor)\((?:target|max_w|\)|$)", re.M),
    ),
]

_ran: set[str] = set()


def note_failure(error: BaseException) -> None:
    """A module that failed is gone from sys.modules, and may be the very one that needs ssl."""
    _ran.update(frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))


def lacking() -> dict[str, dict[str, str]]:
    _ran.update(str(getattr(module, "__dict__", {}).get("__file__")) for module in list(sys.modules.values()))
    found = {}
    for file in _ran:
        if file.startswith(f"{PACKAGES}/") and file.endswith(".py"):
            source = Path(file).read_text("utf-8", "replace")
            if not any(
                word in source for word in ("sock", "ssl", "http.client", "smtplib", "multiproc", "Thread", "Pool")
            ):
                continue
            for what, verb, sign in _SIGNS:
                if seen := sign.search(source):
                    found[file.removeprefix(f"{PACKAGES}/")] = {"what": what, "how": f"{verb} {seen[1]}"}
                    break
    return found
