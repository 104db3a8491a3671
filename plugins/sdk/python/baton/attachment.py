"""The files of a conversation."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import TypeAlias

from .errors import LimitError
from .host import HostCall, call
from .wire import Record

MAX_READ = 512 << 10
# What fits one request as base64. The host would end the call for a larger request.
MAX_CREATE = 750 << 10


@dataclass(slots=True)
class Attachment(Record):
    """A reference to a file, whose bytes stay in the host."""

    id: str = ""
    """The same for every agent, so it can be passed on in an envelope."""
    name: str = ""
    type: str = ""
    """A media type such as "image/png", which the host has checked against the bytes."""
    size: int = 0


@dataclass(slots=True)
class HistoryAttachment(Attachment):
    message: int = 0
    """The index in `Turn.history` of the message that it came with."""


File: TypeAlias = Attachment | str
"""An attachment, or its id."""


def id_of(file: File) -> str:
    if not isinstance(file, Attachment | str):
        raise TypeError(f"a file is an Attachment or its id, not {type(file).__name__}; create_attachment makes one")
    return file if isinstance(file, str) else file.id


def ids_of(files: Iterable[File]) -> list[str]:
    if isinstance(files, Attachment | str):
        raise TypeError("attachments must be a list: write attachments=[file]")
    return [id_of(file) for file in files]


def read(host: HostCall, file: File, offset: int, length: int | None) -> bytes:
    if offset < 0 or (length or 0) < 0:
        raise ValueError(f"cannot read with the offset {offset} and the length {length}; neither may be negative")
    content = BytesIO()
    while content.tell() != length:
        wanted = MAX_READ if length is None else min(MAX_READ, length - content.tell())
        request = {"op": "read", "id": id_of(file), "offset": offset + content.tell(), "length": wanted}
        reply = call(host, "attachment", request)
        written = content.write(a2b_base64(reply.get("body_base64") or ""))
        if not written or offset + content.tell() >= reply["attachment"]["size"]:
            break
    return content.getvalue()


def create(host: HostCall, name: str, type_: str, content: bytes | str) -> Attachment:
    body = content.encode() if isinstance(content, str) else content
    if len(body) > MAX_CREATE:
        raise LimitError(f"the file has {len(body)} bytes, and a plugin can create one of {MAX_CREATE} at most")
    request = {"op": "create", "name": name, "type": type_, "body_base64": b2a_base64(body, newline=False).decode()}
    return Attachment.from_json(call(host, "attachment", request)["attachment"])
