"""The services' logs: a JSON object a line, with public facts only."""

import json
import logging
import traceback
from datetime import UTC, datetime

from ppdm_mpc.errors import PpdmError


def log(event: str, level: int = logging.INFO, **facts: object) -> None:
    logging.getLogger("ppdm.service").log(level, event, extra={"facts": facts})


def log_fault(error: BaseException, **facts: object) -> None:
    """Log an error that is not ours by its kind and place, since its text may quote data."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{frame.filename}:{frame.lineno}" for frame in frames]
    log("fault", logging.ERROR, kind=type(error).__name__, places=places, **facts)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        return json.dumps(head | getattr(record, "facts", {}), default=str)


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("ppdm").setLevel(logging.INFO)


def private_text(error: Exception) -> str | None:
    """What an error has to tell its own machine's operator, if that is more than peers hear."""
    if isinstance(error, PpdmError):
        return None if str(error) == error.public else str(error)
    return "".join(traceback.format_exception(error))
