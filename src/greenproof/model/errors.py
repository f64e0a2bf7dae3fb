"""Expected failures. Any other exception is a bug in greenproof."""


class GreenproofError(Exception):
    """Something failed that the user can put right; `hint` is the next step."""

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}" if self.hint else self.message


class UsageError(GreenproofError):
    """An argument or an input cannot be used."""


class GitError(GreenproofError):
    """The repository cannot give what was asked for."""


class ConfigError(GreenproofError):
    """The policy has mistakes."""


class CannotCheck(GreenproofError):
    """A check cannot run. The record reports it; it never escapes the pipeline."""


class Unreadable(GreenproofError):
    """A file cannot be understood: it is binary, too large, too deep or malformed."""
