"""Making a tool of a typed function."""

import inspect
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints, overload

from . import docstring
from .tool import FunctionTool, ToolError
from .turn import Turn
from .typed import new_adapter, schema_of

P = ParamSpec("P")
R = TypeVar("R")

# The most faults in a call's arguments that the model is told of.
_MAX_FAULTS = 10


class TypedTool(FunctionTool, Generic[P, R]):
    """A tool that can still be called as the function that it was made from."""

    def __init__(self, function: Callable[P, R], name: str | None, description: str | None) -> None:
        name = name or getattr(function, "__name__", "")
        parameters = _parameters(function, name)
        self._function = function
        self._takes_turn = bool(parameters) and parameters[0].annotation is Turn
        self._arguments = new_adapter(
            _collector(parameters[self._takes_turn :], name),
            # The cache of strings would write to pages all over memory, which the host must then reset.
            {"allow_inf_nan": False, "cache_strings": False},
        )
        schema = schema_of(self._arguments)
        summary, arguments = docstring.parse(inspect.getdoc(function) or "")
        for argument, text in arguments.items():
            schema["properties"].get(argument, {}).setdefault("description", text)
        super().__init__(name, summary if description is None else description, schema, self._invoke)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def _invoke(self, turn: Turn, text: str) -> Any:
        from pydantic import ValidationError

        try:
            arguments = self._arguments.validate_json("{}" if text.strip() in ("", "null") else text)
        except ValidationError as error:
            faults = [
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
                for fault in error.errors()[:_MAX_FAULTS]
            ]
            raise ToolError("read the arguments: " + "; ".join(faults)) from None
        function: Callable[..., R] = self._function
        return function(turn, **arguments) if self._takes_turn else function(**arguments)


@overload
def function_tool(
    function: Callable[P, R], /, *, name_override: str | None = None, description_override: str | None = None
) -> TypedTool[P, R]: ...
@overload
def function_tool(
    *, name_override: str | None = None, description_override: str | None = None
) -> Callable[[Callable[P, R]], TypedTool[P, R]]: ...
def function_tool(
    function: Callable[P, R] | None = None,
    /,
    *,
    name_override: str | None = None,
    description_override: str | None = None,
) -> TypedTool[P, R] | Callable[[Callable[P, R]], TypedTool[P, R]]:
    """Make a tool of a def or an async def, from its name, type hints and docstring.

    A first parameter of type Turn gets the turn. The model reads what the function returns: a string as it
    is, another value as JSON, and an exception as text, so that it can try again. An Outcome ends the turn.
    The model is shown a returned Attachment, and the files of a returned ToolResult.
    """
    if function is None:
        return lambda function: TypedTool(function, name_override, description_override)
    return TypedTool(function, name_override, description_override)


def _parameters(function: Callable[..., Any], tool: str) -> list[inspect.Parameter]:
    """Give a function's parameters with their hints evaluated. Its return type need not exist yet."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    else:
        signature = inspect.signature(function)
    names = getattr(inspect.unwrap(function), "__globals__", {})
    parameters = []
    for name, parameter in signature.parameters.items():
        if parameter.annotation is parameter.empty:
            raise TypeError(f"the parameter {name} of the tool {tool} needs a type hint")
        holder = SimpleNamespace(__annotations__={name: parameter.annotation})
        try:
            parameters.append(parameter.replace(annotation=get_type_hints(holder, names, include_extras=True)[name]))
        except NameError as error:
            raise TypeError(
                f"cannot read the type of {name} in the tool {tool}: {error}; "
                "define or import it above the tool, at the top level of the module and not under TYPE_CHECKING"
            ) from None
    return parameters


def _collector(parameters: list[inspect.Parameter], tool: str) -> Callable[..., dict[str, Any]]:
    """Make a function with these parameters that only returns its arguments, for pydantic to validate."""
    for parameter in parameters:
        if parameter.annotation is Turn:
            raise TypeError(f"the Turn must be the first parameter of the tool {tool}")
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"the tool {tool} cannot take {parameter.name}: a model gives each argument by its name")

    def collect(**arguments: Any) -> dict[str, Any]:
        return arguments

    by_keyword = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(collect)["__signature__"] = inspect.Signature(by_keyword)
    collect.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return collect
