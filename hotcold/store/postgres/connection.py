"""The line to the server, and its errors in the user's terms."""

import logging
import re
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.types.numeric import FloatLoader

from hotcold.core import text
from hotcold.core.errors import InputError, StoreBusyError, StoreError, StoreUnreachableError
from hotcold.store.database import Row
from hotcold.store.postgres.dialect import Statement

_Result = TypeVar("_Result")
Cursor = psycopg.Cursor[Row]
# It warns, on stderr, of each pipeline that an error ended. The error itself is raised.
logging.getLogger("psycopg").setLevel(logging.ERROR)

# The URL's own values win. Two seconds is the least that libpq will wait.
_CONNECTION = {
    "application_name": "hotcold",
    "client_encoding": "utf8",
    "keepalives_idle": "10",
    "tcp_user_timeout": "15000",
}
_SHORTEST_CONNECT_SECONDS, _LONGEST_CONNECT_SECONDS = 2, 5


def _options(url: str) -> dict[str, Any]:
    """Refuses a URL whose password has run into its other parts, which errors would quote."""
    with suppress(psycopg.Error):
        given = conninfo_to_dict(url)
        place = f"{given.get('host', '')}{given.get('dbname', '')}"
        if "@" not in place and re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
            return given
    raise InputError(
        "database_url cannot be read. Percent-encode any @, /, % or space in its password."
    )


def _system_roots(given: dict[str, Any]) -> dict[str, str]:
    """The driver's own OpenSSL looks for them in a folder that no system has."""
    if (given.get("sslrootcert"), given.get("sslmode", "verify-full")) != ("system", "verify-full"):
        return {}

    roots = ssl.get_default_verify_paths().cafile
    return {"sslrootcert": roots, "sslmode": "verify-full"} if roots else {}


class Connection:
    def __init__(self, url: str, wait: float) -> None:
        self._is_interrupted = False
        seconds = int(max(_SHORTEST_CONNECT_SECONDS, min(wait, _LONGEST_CONNECT_SECONDS)))
        given = _options(url)
        given |= _system_roots(given)
        self._options: dict[str, Any] = {"connect_timeout": seconds, **_CONNECTION, **given}
        self._driver = self._connect()

    @property
    def info(self) -> psycopg.ConnectionInfo:
        return self._driver.info

    @property
    def is_in_sound_transaction(self) -> bool:
        return self.info.transaction_status == TransactionStatus.INTRANS

    def exchange(self, statements: Sequence[Statement], *, repeatable: bool) -> list[Cursor]:
        """One round trip. What is `repeatable` is sent again if the connection was lost."""

        def send() -> list[Cursor]:
            with self._driver.pipeline():
                return [self._driver.execute(sql, values) for sql, values in statements]

        return self._attempt(send, repeatable)

    def interrupt(self) -> None:
        """Only closing the line ends a wait for a server that says nothing."""
        self._is_interrupted = True
        with (
            suppress(OSError, psycopg.Error),
            socket.socket(fileno=socket.dup(self._driver.fileno())) as line,
        ):
            line.shutdown(socket.SHUT_RDWR)

    def script(self, sql: str) -> None:
        self._attempt(lambda: self._driver.execute(sql), repeatable=False)

    def roll_back(self) -> None:
        if self.info.transaction_status != TransactionStatus.IDLE:
            with suppress(psycopg.Error):
                self._driver.execute("ROLLBACK")

    def close(self) -> None:
        self._driver.close()

    def _attempt(self, action: Callable[[], _Result], repeatable: bool) -> _Result:
        try:
            try:
                return action()
            except psycopg.OperationalError:
                # The server may have restarted while this was idle.
                if self._is_interrupted or not (repeatable and self._driver.closed):
                    raise
            self._driver = self._connect()
            return action()
        except psycopg.Error as error:
            raise self._explained(error, self._driver.closed) from None

    def _connect(self) -> psycopg.Connection[Row]:
        try:
            # Nothing is prepared by name, since a pooler may hand over another connection.
            driver = psycopg.connect(
                **self._options,
                autocommit=True,
                prepare_threshold=None,
                cursor_factory=psycopg.RawCursor,
            )
        except psycopg.Error as error:
            raise self._explained(error, lost=True) from None
        driver.adapters.register_loader("numeric", FloatLoader)
        return driver

    def _explained(self, error: psycopg.Error, lost: bool) -> StoreError:
        if self._is_interrupted:
            return StoreUnreachableError("The database did not answer in time.")
        if isinstance(error, errors.LockNotAvailable | errors.DeadlockDetected):
            return StoreBusyError("Another writer is holding the database. Try again shortly.")
        if isinstance(error, errors.ProgramLimitExceeded):
            return StoreError("A name, ref or session is too long for PostgreSQL to index.")
        # Only the first line: the rest can quote a row.
        reason = text.one_line(str(error).partition("\n")[0]).rstrip(".")
        if password := self._options.get("password"):
            reason = reason.replace(password, "[password]")
        if lost:
            return StoreUnreachableError(f"The database is out of reach ({reason}).")
        if isinstance(error, errors.DataError):
            reason = type(error).__name__
        return StoreError(f"PostgreSQL: {reason}.")
