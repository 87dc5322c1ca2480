"""The errors that users see, each with its exit code."""


class PpdmError(Exception):
    """A failure with a cause and a remedy.

    The message is for the machine where it arose. Only `public` may go to a peer, a log or the
    coordinator's store, so an error whose message quotes data gives a `public` text that does not.
    """

    exit_code = 1

    def __init__(self, message: str, *, public: str | None = None) -> None:
        super().__init__(message)
        self.public = message if public is None else public


class InputError(PpdmError, ValueError):
    """An option or a file is wrong."""

    exit_code = 2


class RefusedError(PpdmError):
    """A policy, a safety rule or the roster forbids the request."""

    exit_code = 3


class LimitError(PpdmError):
    """The job would pass a stated limit of size, memory or time."""

    exit_code = 4


class UnreachableError(PpdmError):
    """A party is absent or was lost."""

    exit_code = 5


class PeerError(PpdmError):
    """Another party sent something that the protocol does not allow."""

    exit_code = 6
