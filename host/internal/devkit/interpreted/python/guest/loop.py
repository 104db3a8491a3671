"""asyncio without sockets or threads."""

import asyncio
import errno
import socket
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn


class _Sleeper:
    """Stands where a selector would. Nothing comes from outside, so only a timer can wake the loop."""

    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("the plugin awaits something that nothing can ever finish")
        if timeout > 0:
            time.sleep(timeout)
        return []


class Loop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._selector = _Sleeper()

    def _process_events(self, events: list[object]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass

    def run(self, work: Coroutine[object, object, str]) -> str:
        """Start the work at once, and turn the loop only if it waits. Most turns never do."""
        self._thread_id: int | None = threading.get_ident()
        asyncio.events._set_running_loop(self)
        try:
            task = asyncio.Task(work, loop=self, eager_start=True)
        finally:
            self._thread_id = None
            asyncio.events._set_running_loop(None)
        return task.result() if task.done() else self.run_until_complete(task)

    def run_in_executor(self, executor: object, func: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        """Run the function at once, so that asyncio.to_thread works."""
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


def _no_sockets(*arguments: object, **options: object) -> NoReturn:
    raise OSError(errno.ENOTSUP, "A plugin has no sockets; call an HTTP API with turn.http")


def _no_threads(thread: threading.Thread) -> NoReturn:
    raise RuntimeError("a plugin has no threads; do the work in the handler, or in an asyncio task")


def install() -> None:
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = Loop
    # Left alone, these would trap.
    setattr(socket.socket, "__init__", _no_sockets)  # noqa: B010
    vars(socket).update(getaddrinfo=_no_sockets, gethostbyname=_no_sockets, gethostbyname_ex=_no_sockets)
    setattr(threading.Thread, "start", _no_threads)  # noqa: B010
