"""A whole consortium on this machine: the real services, each in a process of its own."""

import logging
import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from ppdm_mpc.cluster.keywords import check_keywords, split_options
from ppdm_mpc.cluster.launch import Launch, Part
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.handover import is_named, stash
from ppdm_mpc.errors import InputError, PpdmError
from ppdm_mpc.job import MOST_SITES, Job
from ppdm_mpc.wording import printable

if TYPE_CHECKING:
    from ppdm_mpc.cluster.client import Consortium, Watcher
    from ppdm_mpc.consortium.verdict import Verdict
    from ppdm_mpc.results.result import Result

_COORDINATOR = "coordinator"


class LocalCluster:
    """A coordinator and a site for each source, talking gRPC under a throwaway roster.

    A source is a path, a frame or a list of baskets, or a pair of one and its own `Dataset`.
    Keywords are defaults for every job. With `coordinator_at`, the organisation of the site at that
    index, from 0, runs the coordinator. Sites have no policy here, since one user holds all files.
    """

    def __init__(
        self, sources: Iterable[Any], *, coordinator_at: int | None = None, **options: Any
    ) -> None:
        described = _described(sources)
        check_keywords(options)
        _warn_of_repeats(described)
        self.sites = tuple(f"site-{number + 1}" for number in range(len(described)))
        if coordinator_at is not None and coordinator_at not in range(len(described)):
            raise InputError(f"--coordinator-at is a site's index, from 0 to {len(described) - 1}.")
        host = "neutral" if coordinator_at is None else self.sites[coordinator_at]
        parts = [Part(_COORDINATOR, "coordinator", host), *(Part(s, "site", s) for s in self.sites)]
        self._defaults = options
        self._launch = Launch(parts)
        self._stop = weakref.finalize(self, self._launch.stop)
        try:
            self._consortium = self._assemble(described)
        except BaseException:
            self._stop()
            raise

    def mine(self, *, watch: "Watcher | None" = None, **options: Any) -> "Result":
        """Run a job. The options are those of `Job` and `Dataset`."""
        return self.run(*split_options(self._defaults | options), watch=watch)

    def dry_run(self, **options: Any) -> tuple["Verdict", ...]:
        """Every site's verdict on whether the job is safe. It is not run."""
        return self.verdicts(*split_options(self._defaults | options))

    def run(self, job: Job, data: Dataset, *, watch: "Watcher | None" = None) -> "Result":
        """As `mine`, for a job that is already made. The cluster's keywords play no part."""
        with self._job(job, data, dry_run=False) as job_id:
            return self._consortium.fetch(job_id, watch=watch)

    def verdicts(self, job: Job, data: Dataset) -> tuple["Verdict", ...]:
        with self._job(job, data, dry_run=True) as job_id:
            return self._consortium.wait(job_id).verdicts

    def close(self) -> None:
        self._consortium.close()
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _address_for_sites(self, address: str) -> str:
        """Where the sites dial. A subclass may put a network between them and the coordinator."""
        return address

    def _assemble(self, described: list[tuple[Any, Dataset]]) -> "Consortium":
        # All this while, the launcher is busy with imports of its own.
        paths = [
            self._hand_over(site, source)
            for site, (source, _) in zip(self.sites, described, strict=True)
        ]
        from ppdm_mpc.cluster.client import Consortium
        from ppdm_mpc.cluster.crew import Crew
        from ppdm_mpc.cluster.intercom import Assignment, Card, Ready
        from ppdm_mpc.consortium.identity import Identity
        from ppdm_mpc.consortium.roster import Roster

        # What the result will need costs no time now, and later it would.
        for name in (
            "folder",
            "summary",
            *["rulebook"] * bool(self._defaults.get("min_confidence")),
        ):
            import_module(f"ppdm_mpc.results.{name}")
        crew = self._crew = Crew(self._launch)
        analyst = Identity.create("analyst", "analyst", "analyst")
        cards = crew.collect(Card, [_COORDINATOR, *self.sites])
        self.process_ids = {name: card.pid for name, card in cards.items()}
        members = [cards[name].member for name in (_COORDINATOR, *self.sites)]
        roster = Roster.of([*members, analyst.member], "127.0.0.1:0")
        crew.assign(_COORDINATOR, Assignment(roster))
        address = f"127.0.0.1:{crew.collect(Ready, [_COORDINATOR])[_COORDINATOR].port}"
        theirs = replace(roster, address=self._address_for_sites(address))
        for site, path, (_, dataset) in zip(self.sites, paths, described, strict=True):
            crew.assign(site, Assignment(theirs, os.fsencode(path), dataset))
        crew.collect(Ready, self.sites)
        return Consortium(replace(roster, address=address), analyst, patience=0)

    def _hand_over(self, site: str, source: Any) -> Any:
        if is_named(source):
            return source
        (folder := self._launch.folder / site).mkdir()
        return stash(source, folder)

    @contextmanager
    def _job(self, job: Job, data: Dataset, dry_run: bool) -> Iterator[str]:
        if not self._stop.alive:
            raise InputError("This cluster is closed. Start another.")
        if job.partition == "star" and len(job.key) != len(self.sites) - 1:
            raise InputError("Give the fact table first, then a --key for each of the other files.")
        job_id = self._consortium.order(job, data, self.sites, dry_run=dry_run)
        try:
            yield job_id
        except BaseException as error:
            with suppress(PpdmError):
                self._consortium.cancel(job_id)
            for site, failure in self._crew.take_failures().items():
                if isinstance(error, PpdmError) and str(error) == f"At {site}: {failure.public}":
                    raise type(error)(f"At {site}: {failure.private}", public=str(error)) from None
            raise
        finally:
            self._crew.take_failures()  # so that every remark is heard before the job returns
            with suppress(PpdmError):
                self._consortium.delete(job_id)


def _described(sources: Iterable[Any]) -> list[tuple[Any, Dataset]]:
    if (
        is_named(sources)
        or hasattr(sources, "columns")
        or isinstance(sources, dict)
        or not isinstance(sources, Iterable)
    ):
        raise InputError("Give a list with a source for each site, such as ['a.csv', 'b.csv'].")
    listed = list(sources)
    if not 2 <= len(listed) <= MOST_SITES:
        raise InputError(
            f"A cluster has 2 to {MOST_SITES} sites, one for each source, not {len(listed)}. "
            "`ppdm split` deals one file into several."
        )
    return [
        source
        if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], Dataset)
        else (source, Dataset())
        for source in listed
    ]


def _warn_of_repeats(described: list[tuple[Any, Dataset]]) -> None:
    """Two patterns on a command line may well match one file."""
    files = [(os.path.realpath(source), how) for source, how in described if _is_file(source)]
    for path in dict.fromkeys(file[0] for at, file in enumerate(files) if file in files[:at]):
        logging.getLogger("ppdm.cluster").warning(
            "%s is given more than once. Each site that has it counts all of it.", printable(path)
        )


def _is_file(source: Any) -> bool:
    return is_named(source) and os.path.isfile(source)  # noqa: PTH113, a URL may be too long for Path
