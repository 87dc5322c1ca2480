"""Three sites and a coordinator run their `serve` commands. At a seeded random moment of each job,
a site or the coordinator is killed or stopped and then started again, or the links are cut; now
and then a site stays away. Results are compared with plain mining of the pooled rows. Then jobs
run undisturbed, and the members' memory, threads and open files are counted before and after.
"""

import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.deployment import SITES, Deployment
from benchmarks.measure import Row
from ppdm_mpc.cluster.survey import survey
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import PpdmError, UnreachableError
from ppdm_mpc.mining.outcome import Outcome, spell_out
from ppdm_mpc.mining.plain import mine_plain

WAIT_FOR_SITES = 6
FAULTS = ("kill site", "stop site", "kill hub", "stop hub", "cut links")
_HUNG_SECONDS = 120


def run(quick: bool) -> list[Row]:
    disturbed, undisturbed = (10, 20) if quick else (100, 200)
    flags = ["--wait-for-sites", str(WAIT_FOR_SITES)]
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), flags) as deployment:
        endings = fault_run(deployment, disturbed, seed=1, desertions=2)
        growth = soak(deployment, undisturbed)
        reused = keys_reused(deployment)
    note = ", ".join(f"{count} {ending}" for ending, count in endings.most_common())
    bad = sum(endings[ending] for ending in ("wrong", "hung", "lost", "failed without cause"))
    return [
        Row(f"Wrong, hung or lost, of {disturbed} jobs with a fault", bad, unit="jobs", note=note),
        Row("Mask keys used twice", reused, unit="keys"),
        *(
            Row(f"Growth over {undisturbed} jobs, worst member: {name}", value, unit=unit)
            for (name, unit), value in growth.items()
        ),
    ]


def fault_run(deployment: Deployment, jobs: int, seed: int, desertions: int = 0) -> Counter[str]:
    """How the jobs ended. In the last `desertions`, a site is killed and does not return."""
    chance, analyst, endings = random.Random(seed), deployment.analyst, Counter[str]()
    pooled = read(deployment.baskets).transactions()
    await_all(deployment)
    seconds = min(analyst.mine(min_count=40).record.seconds for _ in range(2))
    for number in range(jobs):
        await_all(deployment)
        min_count, site = chance.randrange(30, 60), chance.choice(SITES)
        job = analyst.submit(min_count=min_count)
        time.sleep(chance.uniform(0, 1.2 * seconds))
        if number < jobs - desertions:
            _strike(deployment, FAULTS[number % len(FAULTS)], site)
        else:
            deployment.stop(site)
        endings[_ending(deployment, job, site, mine_plain(pooled, min_count))] += 1
        if site not in deployment.processes:
            deployment.start(site)
    return endings


def soak(deployment: Deployment, jobs: int) -> dict[tuple[str, str], float]:
    def readings() -> list[tuple[float, int, int]]:
        members = [psutil.Process(process.pid) for process in deployment.processes.values()]
        return [(m.memory_info().rss / 1e6, m.num_threads(), m.num_fds()) for m in members]

    await_all(deployment)
    for _ in range(max(3, jobs // 10)):
        deployment.analyst.mine(min_count=100)
    before = readings()
    for _ in range(jobs):
        deployment.analyst.mine(min_count=100)
    pairs = list(zip(before, readings(), strict=True))
    names = [("memory", "MB"), ("threads", "threads"), ("open files", "files")]
    return {name: max(new[i] - old[i] for old, new in pairs) for i, name in enumerate(names)}


def keys_reused(deployment: Deployment) -> int:
    used = [deployment.keys_used(name) for name in ("hub", *SITES)]
    assert all(used), "no key was recorded"
    return sum(len(keys) - len(set(keys)) for keys in used)


def await_all(deployment: Deployment) -> None:
    analyst, give_up = Identity.load(deployment.folder / "ana"), time.monotonic() + _HUNG_SECONDS
    while time.monotonic() < give_up:
        try:
            if all(site.online for site in survey(deployment.roster, analyst).sites):
                deployment.analyst.jobs()  # its own channel must be back too
                return
        except UnreachableError:
            pass
        time.sleep(0.05)
    raise TimeoutError("the members did not all connect")


def _strike(deployment: Deployment, fault: str, site: str) -> None:
    if fault == "cut links":
        deployment.relay.cut()
    else:
        victim = "hub" if fault.endswith("hub") else site
        deployment.stop(victim, signal.SIGKILL if fault.startswith("kill") else signal.SIGTERM)
        deployment.start(victim)


def _ending(deployment: Deployment, job: str, site: str, right: Outcome) -> str:
    give_up = time.monotonic() + _HUNG_SECONDS
    while time.monotonic() < give_up:
        try:
            status = deployment.analyst.status(job)
        except UnreachableError:
            status = None
        except PpdmError:
            return "lost"
        if status and status.error:
            named = site not in deployment.processes and site in str(status.error)
            return "failed, naming the absent site" if named else "failed without cause"
        if status and status.finished:
            if _counts(deployment.analyst.fetch(job).outcome) != _counts(right):
                return "wrong"
            return "exact after resuming" if status.attempts > 1 else "exact"
        time.sleep(0.05)
    return "hung"


def _counts(outcome: Outcome) -> dict[tuple[str, ...], int]:
    return {
        tuple(outcome.names[item] for item in items): count
        for matrix, layer in zip(spell_out(outcome.layers), outcome.layers, strict=True)
        for items, count in zip(matrix.tolist(), layer.numbers["count"].tolist(), strict=True)
    }
