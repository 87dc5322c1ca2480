"""A job's progress on standard error: a live table on a terminal, and plain lines elsewhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from ppdm_mpc.wording import counted, printable

if TYPE_CHECKING:
    from ppdm_mpc.cluster.status import JobStatus
    from ppdm_mpc.protocols.party import Progress


class Lines(logging.Handler):
    """A line for each phase that ends, each wait, and each remark in the library's log."""

    def __init__(self) -> None:
        super().__init__()
        self._ended: set[str] = set()
        self._said: set[str] = set()
        self._detail = ""

    def watch(self, status: "JobStatus") -> None:
        if status.detail != self._detail and status.detail:
            self.say(status.detail)
        self._detail = status.detail
        self.show(status.progress)

    def show(self, progress: "tuple[Progress, ...]") -> None:
        for phase in progress:
            if phase.found is not None and phase.phase not in self._ended:
                self._ended.add(phase.phase)
                self.say(f"{phase.phase}: {standing(phase)}")

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._said:  # this process may compile kernels too
            self._said.add(text)
            self.say(text)

    def say(self, text: str) -> None:
        click.echo(printable(text), err=True)


class Bars(Lines):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self._table = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[standing]}", markup=False),
            console=Console(stderr=True),
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._rows: dict[str, progress.TaskID] = {}

    def show(self, progress: "tuple[Progress, ...]") -> None:
        for phase in progress:
            if phase.phase not in self._rows:
                self._table.start()
                name = printable(phase.phase)
                self._rows[phase.phase] = self._table.add_task(name, total=None, standing="")
            done, total = (phase.done, phase.total or None) if phase.found is None else (1, 1)
            row = self._rows[phase.phase]
            self._table.update(row, completed=done, total=total, standing=standing(phase))

    def say(self, text: str) -> None:
        self._table.console.print(printable(text), markup=False, highlight=False, emoji=False)

    def finish(self) -> None:
        if self._table.live.is_started:
            self._table.stop()

    def watch(self, status: "JobStatus") -> None:
        super().watch(status)
        if status.finished:
            self.finish()

    def close(self) -> None:
        self.finish()
        super().close()


def standing(phase: "Progress") -> str:
    if phase.found is None:
        return f"{phase.done:,} of {phase.total:,}" if phase.total else ""
    among = f" among {counted(phase.done, 'candidate')}" if phase.done else ""
    return f"{phase.found:,} found{among}"


@contextmanager
def live_display() -> Iterator[Lines]:
    """Give its `watch` to a job."""
    logger = logging.getLogger("ppdm")
    with closing(Bars() if sys.stderr.isatty() else Lines()) as display:
        level = logger.level
        logger.setLevel(logging.INFO)
        logger.addHandler(display)
        try:
            yield display
        finally:
            logger.removeHandler(display)
            logger.setLevel(level)
