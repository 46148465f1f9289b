"""JSON logs in a size-capped file. They never hold memory text, and never go to stdout."""

import os
import traceback
from contextlib import closing, suppress
from logging import Logger, LogRecord
from logging.handlers import RotatingFileHandler

import structlog

from hotcold.core.errors import StoreError

LOG_NAME = "hotcold.log"
_MAX_BYTES = 1_000_000


class _QuietHandler(RotatingFileHandler):
    def handleError(self, record: LogRecord) -> None:
        """On a full disk the stock handler prints a traceback, which a host would show."""


def log_failure(home: str, event: str, error: BaseException) -> None:
    """Record where something failed. Only the store's own messages are known to quote no input."""
    path = os.path.join(home, LOG_NAME)
    frames = traceback.extract_tb(error.__traceback__)
    with (
        suppress(OSError),
        closing(_QuietHandler(path, "a", _MAX_BYTES, 1, "utf-8")) as handler,
    ):
        sink = Logger("hotcold")
        sink.addHandler(handler)
        processors: list[structlog.typing.Processor] = [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            structlog.processors.JSONRenderer(),
        ]
        structlog.wrap_logger(sink, processors).error(
            event,
            error=type(error).__name__,
            detail=str(error) if isinstance(error, StoreError) else None,
            stack=[f"{os.path.basename(f.filename)}:{f.lineno} {f.name}" for f in frames[-8:]],
        )
