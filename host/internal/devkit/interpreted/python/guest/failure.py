"""Reports an exception in the form that the host reads: its place in the project, and then the frames."""

import traceback

from .files import PACKAGES, PROJECT

_MOST_FRAMES = 20
_MOST_CAUSES = 5
_LONGEST_MESSAGE = 2000


def describe(error: BaseException) -> str:
    frames = _frames(error)
    causes = _causes(error)
    in_project = (
        place for raised in (error, *causes) for file, place, _ in _frames(raised) if file.startswith(f"{PROJECT}/")
    )
    where = next(in_project, "")
    first, *rest = _message(error).split("\n")
    lines = [f"panic: {first} ({where})" if where else f"panic: {first}", *rest]
    lines += [f"    at {name} ({place})" for _, place, name in frames[:_MOST_FRAMES]]
    for cause in causes:
        lines.append(f"caused by {_message(cause)}" + "".join(f" ({place})" for _, place, _ in _frames(cause)[:1]))
    return "\n".join(lines) + "\n"


def _message(error: BaseException) -> str:
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = "(it cannot be printed)"
    lines = [f"{type(error).__name__}: {text}".removesuffix(": "), *map(str, getattr(error, "__notes__", ()))]
    return "\n".join(lines)[:_LONGEST_MESSAGE]


def _frames(error: BaseException) -> list[tuple[str, str, str]]:
    """Give the file, the place and the function of each frame in the project or a dependency, innermost first."""
    stack = [
        (frame.f_code.co_filename, line, frame.f_code.co_qualname)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        stack.append((error.filename, error.lineno or 0, "<module>"))
    return [
        (file, f"{file.split('/', 2)[2]}:{line}", name)
        for file, line, name in reversed(stack)
        if file.startswith((f"{PROJECT}/", f"{PACKAGES}/"))
    ]


def _causes(error: BaseException) -> list[BaseException]:
    found = [error]
    for raised in found:
        cause = raised.__cause__ or (None if raised.__suppress_context__ else raised.__context__)
        within = raised.exceptions if isinstance(raised, BaseExceptionGroup) else ()
        found += [other for other in (*within, cause) if other is not None and other not in found]
        if len(found) > _MOST_CAUSES:
            break
    return found[1 : _MOST_CAUSES + 1]
