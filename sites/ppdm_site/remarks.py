"""Texts that may quote the site's data. Logs get shipped, so these go to a private file."""

import logging
from datetime import UTC, datetime
from pathlib import Path

from ppdm_mpc.cluster.logs import log, private_text
from ppdm_mpc.output import owner_only
from ppdm_mpc.wording import printable

FILE = "remarks.txt"


class Remarks:
    def __init__(self, state: Path) -> None:
        self._path = state / FILE

    def tell(self, remark: str) -> None:
        line = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {printable(remark)}\n"
        try:
            with open(self._path, "a", encoding="utf-8", opener=owner_only) as file:
                file.write(line)
        except OSError as error:
            log("remark lost", logging.ERROR, cause=error.strerror)
        else:
            log("remark", logging.WARNING, see=self._path)

    def tell_error(self, error: Exception) -> None:
        if text := private_text(error):
            self.tell(text)
