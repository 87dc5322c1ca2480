"""One run of one protocol, with what it cost and how right it was."""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from numba.core import event

from ppdm_mpc.consortium.combinations import check_combination
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job, ProtocolName
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.interface import Protocol
from ppdm_mpc.lab.network import Line, ModelledNetwork, party_name
from ppdm_mpc.lab.registry import check_fit, find
from ppdm_mpc.lab.seats import entropy_from, run_with_given_keys
from ppdm_mpc.mining.candidates import Singles
from ppdm_mpc.mining.levels import levelwise
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.protocols.in_memory import run_parties
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.record import Record
from ppdm_mpc.results.result import Result

Row = dict[str, Any]
_Program = Callable[[Party], Awaitable[Outcome | None]]

_IMPORT_SECONDS = 0.3  # allowed for a run that had to import something
_MOST_DISTURBANCE = 0.03


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    case: Case
    protocol: Protocol
    network: ModelledNetwork
    parties: list[Party]  # the sites, then the coordinator
    outcomes: list[Outcome | None]  # what each was left with

    @property
    def outcome(self) -> Outcome:
        return cast(Outcome, self.outcomes[COORDINATOR])

    @property
    def result(self) -> Result:
        """As `mine` would give it."""
        job = job_under(self.case, self.protocol)
        if self.protocol.start and not all(layer.numbers for layer in self.outcome.layers):
            if job.target == "closed":
                raise InputError(
                    f"{self.protocol.name} gives no counts: leave out --target closed."
                )
            job = replace(job, release="patterns", min_confidence=None)
        names, network = self.parties[0].seat.site_names, self.network
        rounds = max(party.rounds for party in self.parties)
        return Result(
            self.outcome, Record(job, names, network.seconds, network.bytes_sent, rounds, (), {})
        )

    def totals(self) -> Row:
        result = self.result
        return {
            "protocol": self.protocol.label,
            "itemsets": len(result.itemsets),
            "seconds": result.record.seconds,
            "bytes_sent": result.record.bytes_sent,
            "rounds": result.record.rounds,
            "cpu_seconds": self.cpu_seconds,
            "release": result.job.release,
            **self._accuracy(),
        }

    def costs(self) -> list[Row]:
        """A row for each party and phase."""
        spent = sorted(self.network.costs.items(), key=lambda entry: entry[0][0])
        return [
            {"protocol": self.protocol.label, "party": party_name(p), "phase": phase, **asdict(c)}
            for (p, phase), c in spent
        ]

    @property
    def cpu_seconds(self) -> float:
        return sum(cost.cpu_seconds for cost in self.network.costs.values())

    def _accuracy(self) -> Row:
        """Against the pooled rows. The error is the mean relative one, of the rightly found."""
        if self.case.beyond_plain:
            return dict.fromkeys(("precision", "recall", "count_error"))
        truth, found = self.case.truth, self.case.itemsets_of(self.outcome)
        right = [(count, truth[items]) for items, count in found.items() if items in truth]
        errors = [abs(count - true) / true for count, true in right if count is not None and true]
        return {
            "precision": len(right) / len(found) if found else 1.0,
            "recall": len(right) / len(truth) if truth else 1.0,
            "count_error": fmean(errors) if errors else None,
        }


def run_trial(
    case: Case,
    protocol: str | Path | Protocol,
    *,
    line: Line | None = None,
    seed: int | None = None,
    record: bool = False,
) -> Trial:
    """With a seed, the same secrets are drawn every time. With `record`, views are kept."""
    protocol, parties = find(protocol), dict[int, Party]()
    job, network = job_under(case, protocol), ModelledNetwork(line, record=record)
    program = _published(case, protocol) if protocol.start else _ours(case, job)

    async def watched(party: Party) -> Outcome | None:
        parties[party.index] = party
        network.watch(party)
        return await program(party)

    sites, seated = len(case.tables), run_with_given_keys if protocol.start else run_parties
    outcomes = network.run(seated(watched, sites, case.hosts, network, entropy_from(seed)))
    everyone = [parties[index] for index in (*range(sites), COORDINATOR)]
    return Trial(case, protocol, network, everyone, outcomes)


def timed_trial(case: Case, protocol: Protocol, **options: Any) -> Trial:
    """As `run_trial`, but run again if loading code was a noticeable part of its time."""
    modules, loading = len(sys.modules), list[float]()
    with event.install_timer("numba:compiler_lock", loading.append):
        trial = run_trial(case, protocol, **options)
    loading.append(_IMPORT_SECONDS * (len(sys.modules) != modules))
    disturbed = sum(loading) > _MOST_DISTURBANCE * trial.cpu_seconds
    return run_trial(case, protocol, **options) if disturbed else trial


def job_under(case: Case, protocol: Protocol) -> Job:
    """The job as this protocol runs it, if it can. Only ppdm's own have a choice of release."""
    if protocol.start and (option := case.beyond_plain):
        raise InputError(
            f"{protocol.name} finds all frequent itemsets, and does not know {option}. "
            "Leave that out, or compare ppdm's own protocols only."
        )
    check_fit(protocol, case.job.partition, len(case.tables))
    if protocol.start:
        return replace(case.job, release="counts", epsilon=None, delta=None)
    name = cast(ProtocolName, protocol.name)
    job = replace(case.job, protocol=name, release=case.job.release or "counts")
    check_combination(job)
    return job


def _ours(case: Case, job: Job) -> _Program:
    holdings = case.holdings()
    return lambda party: run_job(party, job, holdings[party.index], {})


def _published(case: Case, protocol: Protocol) -> _Program:
    sites = [*map(case.site, range(len(case.tables))), case.site(COORDINATOR)]

    async def program(party: Party) -> Outcome:
        assert protocol.start
        site, setup = sites[party.index], party.step("setup")
        judge = await protocol.start(setup, site, **protocol.parameters)
        if not callable(judge):
            raise InputError(f"{protocol.name} must return its judge: end it with `return judge`.")
        party.gates = setup.gates
        levels = await levelwise(party, Singles(site.items), judge, case.job, {})
        layers = [level.layer for level in levels]
        return Outcome(list(site.data.names), site.transactions, layers, min_count=site.threshold)

    return program
