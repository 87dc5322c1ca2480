"""A whole job with its parties in one process: the same protocols, without the network."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

from ppdm_mpc.data.table import Table
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.protocols.in_memory import run_in_memory


def simulate(
    tables: Sequence[Table | Holding],
    job: Job,
    *,
    hosts: Iterable[int] = (),
    network: Network | None = None,
) -> Outcome:
    """Run with one site for each table. The defaults are `masking` and `counts`."""
    job = replace(job, protocol=job.protocol or "masking", release=job.release or "counts")
    holdings = [t if isinstance(t, Holding) else Holding(t) for t in [*tables, Holding()]]
    outcomes = run_in_memory(
        lambda party: run_job(party, job, holdings[party.index], {}),
        len(tables),
        hosts=hosts,
        network=network,
    )
    return cast(Outcome, outcomes[COORDINATOR])
