"""What can go wrong."""


class RingcutError(Exception):
    """The message says what to do, and `code` is a stable name for the cause."""

    def __init__(
        self, detail: str, code: str = "", field: str | None = None, file: str | None = None
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.field = field
        self.file = file


class Refused(RingcutError):
    """The service answered a request with an error."""


class JobFailed(RingcutError):
    """A job was accepted, and then failed or was canceled."""


class Unreachable(RingcutError):
    """The service did not answer, or an answer broke off."""


class RingcutWarning(UserWarning):
    """A job succeeded, but something about it deserves a look."""
