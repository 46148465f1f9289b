"""Errors that a user can act on. Each message names the cause and, if there is one, the remedy."""


class HotcoldError(Exception):
    """Base of every error that hotcold raises on purpose."""


class InputError(HotcoldError, ValueError):
    """An argument, a file or a setting is not acceptable. Nothing was changed."""


class NotFoundError(HotcoldError, LookupError):
    """An id names nothing that the caller can see."""


class AccessError(HotcoldError):
    """The caller's token does not allow it, or the memory is someone else's to change."""


class StoreError(HotcoldError):
    """The store could not be read or written."""


class StoreBusyError(StoreError):
    """Another process held the store for longer than the caller would wait."""


class StoreUnreachableError(StoreError):
    """The database's server did not answer, or refused the connection."""


class StoreDamagedError(StoreError):
    """The file is corrupt."""


class MigrationPendingError(StoreError):
    """The store is in an older format, and the caller has no time to upgrade it."""


class ProviderError(HotcoldError):
    """A model's provider failed. `wait` is how many seconds it asked to be left alone."""

    def __init__(self, message: str, *, wait: float = 0, billed: bool = False) -> None:
        super().__init__(message)
        self.wait, self.billed = wait, billed


class BadReplyError(ProviderError):
    """The provider is there, but made nothing usable of this one request."""


class BadAnswerError(BadReplyError):
    """The reply was in order, but what the model wrote in it cannot be read."""


class BudgetError(ProviderError):
    """The call was not made, since it could pass the day's budget."""
