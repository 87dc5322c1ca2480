"""A job's life when sites are absent, slow, lost or changed."""

import threading
from dataclasses import replace

import pytest

from benchmarks.delay import Relay
from ppdm_coordinator import jobs
from ppdm_mpc.cluster.survey import survey
from ppdm_mpc.errors import InputError, LimitError, PpdmError, RefusedError, UnreachableError
from ppdm_mpc.net.lane import Lane
from tests.coordinator.running import Running, until

NOISY = {"release": "noisy", "epsilon": 5, "catalogue": ["item0", "item1", "item2"]}


class Stall:
    """Holds back the coordinator's protocol messages, from the moment that `when(step)` is true."""

    def __init__(self, monkeypatch, when=lambda _step: True):
        self.reached, self.on, self.steps = threading.Event(), True, []
        send = Lane.send

        async def stalled(lane, step, payload):
            if lane.peer == "a" and step.startswith("/"):
                self.steps.append(step)
                if self.on and when(step):
                    self.reached.set()
                    await lane.receive("/never")
            await send(lane, step, payload)

        monkeypatch.setattr(Lane, "send", stalled)

    def lift(self):
        assert self.reached.wait(120)
        self.on = False
        self.steps.clear()


@pytest.fixture
def levels_done(monkeypatch):
    """The levels that the coordinator has finished, in order, over all attempts."""
    done, note = [], jobs.Meter.note

    def noting(meter, progress):
        if progress.found is not None and progress.phase.startswith("level"):
            done.append(progress.phase)
        note(meter, progress)

    monkeypatch.setattr(jobs.Meter, "note", noting)
    return done


def test_a_job_waits_for_an_absent_site_and_for_none_that_lacks_the_data(tmp_path):
    with Running(tmp_path, "abcd") as running:
        running.start_site("d", running.gate("d", dataset="other"))
        running.stop("d")
        job = running.start_sites("ab").analyst.submit(min_count=60)
        until(lambda: running.analyst.status(job).detail == "Waiting for c to connect.")
        running.start_site("c")
        assert running.is_exact(running.analyst.fetch(job), "abc")


def test_a_site_that_stays_away_fails_the_job_by_name_with_the_reason(tmp_path):
    with Running(tmp_path, wait_for_sites=0.1) as running:
        running.start_sites("ab")
        running.start_site("c", roster=running.roster.changed([], ["rival"]), wait=False)
        until(lambda: survey(running.roster, running.members["a"]).sites[2].problem)
        with pytest.raises(UnreachableError, match=r"No connection from c .* c has the roster"):
            running.analyst.mine(min_count=60)


@pytest.mark.parametrize("lost", ["b", "hub"])
def test_a_job_resumes_after_its_last_finished_level(tmp_path, monkeypatch, levels_done, lost):
    with Running(tmp_path) as running:
        stall = Stall(monkeypatch, lambda _step: len(levels_done) >= 2)
        job = running.start_sites().analyst.submit(min_count=20)
        stall.lift()
        running.stop(lost)
        running.start_coordinator() if lost == "hub" else running.start_site(lost)
        analyst = running.client("analyst")
        assert running.is_exact(analyst.fetch(job)) and analyst.status(job).attempts == 2
        resumed = len(stall.steps)
        analyst.mine(min_count=20)
        assert resumed < len(stall.steps) - resumed


def test_a_job_does_not_resume_on_changed_data(tmp_path, monkeypatch, levels_done):
    with Running(tmp_path) as running:
        stall = Stall(monkeypatch, lambda _step: bool(levels_done))
        job = running.start_sites().analyst.submit(min_count=20)
        stall.lift()
        running.stop("b")
        with (tmp_path / "b.dat").open("a") as file:
            file.write("item0 item1\n")
        running.start_site("b")
        with pytest.raises(RefusedError, match=r"by b.*changed"):
            running.analyst.fetch(job)


def test_a_noisy_job_is_never_resumed(tmp_path, monkeypatch):
    with Running(tmp_path) as running:
        running.start_sites("ab", 'layout = "baskets"\nepsilon = 100')
        with Relay(running.roster.address) as relay:
            relayed = replace(running.roster, address=relay.address)
            running.start_site("c", running.gate("c", 'layout = "baskets"\nepsilon = 100'), relayed)
            stall = Stall(monkeypatch)
            job = running.analyst.submit(min_count=60, **NOISY)
            stall.lift()
            relay.cut()
            with pytest.raises(
                UnreachableError, match=r"to c was lost\. A noisy job is never resumed"
            ):
                running.analyst.fetch(job)
            assert running.analyst.status(job).attempts == 1


def test_jobs_queue_for_a_slot_and_can_be_cancelled_and_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_OPEN_JOBS", 2)
    with Running(tmp_path, jobs=1) as running:
        analyst, stall = running.start_sites().analyst, Stall(monkeypatch)
        first = analyst.submit(min_count=60)
        stall.lift()
        second = analyst.submit(min_count=70)
        until(lambda: analyst.status(second).verdicts)
        assert [job.state for job in analyst.jobs()] == ["running", "queued"]
        with pytest.raises(LimitError, match="2 unfinished jobs"):
            analyst.submit(min_count=80)
        with pytest.raises(InputError, match="Cancel it first"):
            analyst.delete(first)
        assert analyst.cancel(first).state == "cancelled"
        with pytest.raises(PpdmError, match="cancelled"):
            analyst.fetch(first)
        assert running.is_exact(analyst.fetch(second))
        assert analyst.cancel(second).state == "done"

        analyst.delete(second)
        assert [job.id for job in analyst.jobs()] == [first]
        assert not any(b"item0" in path.read_bytes() for path in (tmp_path / "hub").iterdir())


def test_a_job_that_awaits_approval_takes_no_slot(tmp_path):
    with Running(tmp_path, jobs=1) as running:
        analyst = running.start_sites().analyst
        pending = analyst.submit(min_count=60, ignore="item0")
        until(lambda: "Awaits approval at a, b, c" in analyst.status(pending).detail)
        assert running.is_exact(analyst.mine(min_count=60))
        assert analyst.status(pending).state == "waiting"


def test_a_job_that_overruns_is_stopped(tmp_path, monkeypatch):
    with Running(tmp_path, job_timeout=0.2) as running:
        Stall(monkeypatch)
        with pytest.raises(LimitError, match=r"coordinator's limit of 0\.2 seconds"):
            running.start_sites().analyst.mine(min_count=60)


@pytest.mark.parametrize(
    ("rule", "limit"), [("max_seconds = 1", "time"), ("max_memory_mib = 20", "memory")]
)
def test_a_site_holds_a_job_to_its_own_limits(tmp_path, monkeypatch, rule, limit):
    with Running(tmp_path) as running:
        Stall(monkeypatch)
        with pytest.raises(LimitError, match=f"At c: The job passed this site's {limit} limit"):
            running.start_sites("ab").start_sites("c", rule).analyst.mine(min_count=60)


def test_a_removed_member_is_shut_out_and_results_outlast_a_restart(tmp_path):
    with Running(tmp_path) as running:
        job = running.start_sites().analyst.submit(min_count=60)
        running.analyst.wait(job)
        running.stop("hub")
        earlier, running.roster = running.roster, running.roster.changed([], ["rival"])
        running.start_coordinator()
        assert running.is_exact(running.client("analyst").fetch(job))
        with pytest.raises(UnreachableError, match="does not accept this certificate"):
            running.client("rival", earlier).jobs()


def test_a_stars_sites_are_ordered_by_the_keys_that_they_publish(tmp_path):
    tables = {
        "a": ("id,plan\n" + "".join(f"{n},gold\n" for n in range(120)), 'key = "id"'),
        "b": ("code,town\n" + "".join(f"{n},Ely\n" for n in range(120)), 'key = "code"'),
        "c": ("who,shop,paid\n" + "".join(f"{n},{n},card\n" for n in range(120)), ""),
    }
    with Running(tmp_path) as running:
        for site, (text, key) in tables.items():
            (tmp_path / f"{site}.csv").write_text(text)
            policy = f'{key}\nlayout = "table"\npartition = "star"'
            running.start_site(site, running.gate(site, policy, suffix=".csv"))
        star = {"partition": "star", "min_count": 50}
        result = running.analyst.mine(key=["shop=code", "who=ID"], **star)
        assert result.record.sites == ("c", "b", "a")
        assert result.itemsets["count"].to_list() == [120] * 7
        with pytest.raises(InputError, match=r"b \(code\)"):
            running.analyst.mine(key=["who=id"], **star)
