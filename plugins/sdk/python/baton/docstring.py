"""Reading a tool's description, and those of its arguments, from a docstring."""

import re

_ARGUMENTS = "args|arguments|parameters|params|keyword args|keyword arguments|other parameters"
_OTHERS = "returns?|yields?|raises"
_HEADING = re.compile(rf"(?im)^({_ARGUMENTS}|{_OTHERS})(?::[ \t]*$|[ \t]*\n-{{3,}}[ \t]*$)|^(?=:\w[^:\n]*:)")
_GOOGLE = re.compile(r"(\w+)\s*(?:\(.*?\))?\s*:(.*)", re.DOTALL)
_NUMPY = re.compile(r"(\w+)[^\n]*(.*)", re.DOTALL)
_SPHINX = re.compile(r":(?:param|parameter|arg|argument)\s+(?:[^:]*\s)?(\w+):(.*)", re.DOTALL)


def parse(docstring: str) -> tuple[str, dict[str, str]]:
    """Split a cleaned docstring in the style of Google, Sphinx or NumPy."""
    description, *sections = _HEADING.split(docstring)
    arguments = {}
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading and not re.fullmatch(_ARGUMENTS, heading, re.IGNORECASE):
            continue
        body = body.strip("\n")
        indent = body[: len(body) - len(body.lstrip())]
        style = _SPHINX if not heading else _GOOGLE if indent else _NUMPY
        if indent:
            body = re.split(r"\n(?=\S)", body)[0]
        for entry in re.split(rf"\n(?={indent}\S)", body):
            if (found := style.match(entry.strip())) and found[2].strip():
                arguments[found[1]] = " ".join(found[2].split())
    return description.strip(), arguments
