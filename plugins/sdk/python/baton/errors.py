"""The host's refusals."""


class HostError(Exception):
    """The host refused a call. `code` says why, and may be one that has no subclass here."""

    code = ""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class DeniedError(HostError):
    """The call is not needed, not granted, not approved, or blocked by a guard."""

    code = "denied"


class InvalidError(HostError):
    """The request is malformed."""

    code = "invalid"


class LimitError(HostError):
    """A size, a count or a budget is used up."""

    code = "limit"


class ConflictError(HostError):
    """A key did not hold what was expected."""

    code = "conflict"


class UnavailableError(HostError):
    """The other side failed or is not there. The request may still have taken effect."""

    code = "unavailable"


_BY_CODE = {error.code: error for error in HostError.__subclasses__()}


def refusal(code: str, message: str) -> HostError:
    return _BY_CODE.get(code, HostError)(message, code)
