"""The files of baton.testing's host."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from typing import Any

from .attachment import MAX_READ, Attachment, File, id_of
from .errors import DeniedError


class Files:
    """The files of one conversation, of which a plugin reaches those of the types that it needs."""

    def __init__(self, types: Sequence[str]) -> None:
        self._types = types
        self._stored: dict[str, tuple[Attachment, bytes]] = {}

    def add(self, name: str, type_: str, content: bytes | str) -> Attachment:
        """Store a file, for a message or for a scripted tool's result."""
        body = content.encode() if isinstance(content, str) else content
        file = Attachment(f"file-{len(self._stored) + 1}", name, type_, len(body))
        self._stored[file.id] = file, body
        return file

    def __getitem__(self, file: File) -> Attachment:
        return self._stored[id_of(file)][0]

    def content(self, file: File) -> bytes:
        return self._stored[id_of(file)][1]

    def _covers(self, type_: str) -> bool:
        return any(need in (type_, type_.partition("/")[0] + "/*", "*/*") for need in self._types)

    def _readable(self, files: Sequence[Attachment]) -> list[Attachment]:
        return [file for file in files if self._covers(file.type)]

    def _open(self, id_: str) -> Attachment:
        if id_ not in self._stored or not self._covers(self[id_].type):
            raise DeniedError(f"the file {id_} is unknown, or its type is not in Needs.attachments")
        return self[id_]

    def _serve(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["op"] == "create":
            if not self._covers(request["type"]):
                raise DeniedError(f"the type {request['type']} is not in Needs.attachments")
            return {"attachment": self.add(request["name"], request["type"], a2b_base64(request["body_base64"]))}
        file, start = self._open(request["id"]), request["offset"]
        part = self.content(file)[start : start + min(request["length"], MAX_READ)]
        return {"attachment": file, "body_base64": b2a_base64(part, newline=False).decode()}
