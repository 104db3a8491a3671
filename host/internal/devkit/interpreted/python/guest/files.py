"""A read-only file system in memory. Imports, open(), pathlib and importlib.resources all work on it."""

import builtins
import errno
import importlib.machinery
import importlib.util
import io
import marshal
import os
import posix
import posixpath
import stat
import sys
import tokenize
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NoReturn, Self

# The builder mounts the first three, and the last has the project.
LIBRARY, OWN, PACKAGES, PROJECT = "/python", "/0", "/1", "/app"

_USELESS = {
    *("__pycache__", "config-3.14-wasm32-wasi", "curses", "ensurepip", "idlelib", "pydoc_data"),
    *("site-packages", "test", "tkinter", "turtle.py", "turtledemo", "venv"),
}

# The project's files are views of the payload. All others are compressed.
_files: dict[str, bytes | memoryview] = {}
_folders: dict[str, set[str]] = {"/": set()}


def add(path: str, content: bytes | memoryview) -> None:
    _files[path] = content
    while path != "/":
        path, name = posixpath.split(path)
        _folders.setdefault(path, set()).add(name)


def gather() -> None:
    """Take in the builder's folders, with each module that is not yet imported as bytecode."""
    imported = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    for root in (LIBRARY, OWN, PACKAGES):
        useless = _USELESS if root == LIBRARY else {"__pycache__", "sboms", "report.json"}
        for folder, folders, names in os.walk(root):
            folders[:] = set(folders) - useless
            for path in (f"{folder}/{name}" for name in set(names) - useless):
                if path.endswith(".so"):  # It is linked in, and an import looks only for its name.
                    add(path, zlib.compress(b""))
                elif path.endswith(".py") and path not in imported:
                    _add_module(path)
                else:
                    add(path, zlib.compress(Path(path).read_bytes(), 3))


def _add_module(path: str) -> None:
    source = Path(path).read_bytes()
    try:
        code = compile(source, path, "exec", dont_inherit=True)
    except SyntaxError, ValueError:
        add(path, zlib.compress(source))
    else:
        add(path + "c", zlib.compress(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code), 3))


def _absolute(path: Any) -> str:
    return posixpath.normpath(posixpath.join(PROJECT, os.fsdecode(path)))


def _fail(code: int, path: Any) -> NoReturn:
    raise OSError(code, os.strerror(code), os.fspath(path))


def _read(path: Any) -> bytes:
    name = _absolute(path)
    content = _files.get(name)
    if name in _folders:
        _fail(errno.EISDIR, path)
    if content is None:
        hint = "No such file in the plugin, which has the folder data and what [tool.baton] include names"
        raise FileNotFoundError(errno.ENOENT, hint, os.fspath(path))
    return bytes(content) if isinstance(content, memoryview) else zlib.decompress(content)


class _Content(io.BytesIO):
    name: Any


def _open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: object = None,
) -> IO[Any]:
    if set(mode) & set("wax+"):
        raise OSError(errno.EROFS, "A plugin cannot write files; keep what must last with turn.kv", file)
    content = _Content(_read(file))
    content.name = file
    reader = io.BufferedReader(content)
    if "b" in mode:
        return reader
    return io.TextIOWrapper(reader, "utf-8" if encoding in (None, "locale") else encoding, errors, newline)


def _stat(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    name = _absolute(path)
    if name in _folders:
        mode, size = stat.S_IFDIR | 0o555, 0
    elif name in _files:
        mode, size = stat.S_IFREG | 0o444, len(_read(name))
    else:
        _fail(errno.ENOENT, path)
    return os.stat_result((mode, hash(name) & 0xFFFFFFF, 1, 1, 0, 0, size, 0, 0, 0))


def _access(path: Any, mode: int, **options: object) -> bool:
    return not mode & os.W_OK and (_absolute(path) in _files or _absolute(path) in _folders)


def _listdir(path: Any = ".") -> list[str]:
    name = _absolute(path)
    if name not in _folders:
        _fail(errno.ENOTDIR if name in _files else errno.ENOENT, path)
    return sorted(_folders[name])


class _Entry:
    def __init__(self, folder: Any, name: str) -> None:
        self.name = name
        self.path = posixpath.join(os.fsdecode(folder), name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return _absolute(self.path) in _folders

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return _absolute(self.path) in _files

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return _stat(self.path)


class _Entries(Iterator[_Entry]):
    def __init__(self, path: Any = ".") -> None:
        self._entries = iter([_Entry(path, name) for name in _listdir(path)])

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter([])


def mount() -> None:
    """Put these files in the place of the builder's, which are gone."""
    functions = {
        "stat": _stat,
        "lstat": _stat,
        "access": _access,
        "listdir": _listdir,
        "scandir": _Entries,
        "getcwd": lambda: PROJECT,
    }
    for module in (os, posix):
        vars(module).update(functions)
    for module in (builtins, io, sys.modules["_io"]):
        vars(module)["open"] = _open
    vars(tokenize)["_builtin_open"] = _open
    for loader in (importlib.machinery.SourceFileLoader, importlib.machinery.SourcelessFileLoader):
        setattr(loader, "get_data", staticmethod(_read))  # noqa: B010
    sys.path[:] = [PROJECT, f"{PROJECT}/src", LIBRARY, OWN, PACKAGES]
    sys.path_importer_cache.clear()
