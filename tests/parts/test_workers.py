"""A real Dask cluster of worker processes, on loopback."""

import os
import signal
import socket
from collections import Counter

import polars as pl
import pytest

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.errors import InputError, UnreachableError
from ppdm_mpc.job import Job
from ppdm_mpc.parts.index import PartedIndex
from ppdm_mpc.parts.parquet import slices_of
from ppdm_mpc.parts.read import Room
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle
from tests.parts.cutting import baskets, folded, in_parts, long_table, rows_in
from tests.site.guarded import Guarded

distributed = pytest.importorskip("distributed")

from ppdm_mpc.parts.workers import Workers  # noqa: E402

ROWS, OTHERS = baskets(), baskets(60, seed=1)
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster:
        yield cluster


@pytest.fixture
def room(cluster):
    workers = Workers(cluster.scheduler_address)
    yield Room(24_000, workers=workers)
    workers.close()


def partitions(folder, frame, count=4):
    folder.mkdir(exist_ok=True)
    for number, rows in enumerate(frame.iter_slices(-(-len(frame) // count))):
        rows.write_parquet(folder / f"part-{number}.parquet")
    return folder


def site(folder, scheduler):
    """A deployed site, whose configuration names the scheduler."""
    guarded = Guarded(folder)
    partitions(folder / "parts", pl.DataFrame({"items": ROWS}))
    (folder / "site.toml").write_text(f'[datasets.data]\npath = "parts"\nscheduler = "{scheduler}"')
    guarded.restart()
    return guarded


def test_baskets_that_span_partitions_are_put_together(tmp_path, room):
    data = in_parts(partitions(tmp_path, long_table(ROWS, shuffled=True)), room).transactions()
    assert len(data.parts) == 4
    assert rows_in(data) == Counter(tuple(sorted(row)) for row in folded(ROWS))


def test_a_fault_in_a_partition_reaches_the_operator_and_no_log(tmp_path, cluster, room):
    frame = pl.DataFrame({"order": ["1", "2"] * 900 + ["secret"], "product": "tea"})
    with pytest.raises(InputError, match=r"part-3\.parquet, row 448.*'secret'") as raised:
        in_parts(partitions(tmp_path, frame), room, where="order > 0")
    assert "secret" not in raised.value.public + str(cluster.get_logs())
    (tmp_path / "more.csv").write_text("order,product\n")
    with pytest.raises(InputError, match="Parquet files only"):
        in_parts(tmp_path, room)


def test_a_partition_is_not_read_again_once_it_has_changed(tmp_path, room):

    partitions(tmp_path, pl.DataFrame({"items": ROWS}), 1)
    (whole,) = slices_of(tmp_path / "part-0.parquet", 10**6)
    partitions(tmp_path, pl.DataFrame({"items": OTHERS}), 1)
    with pytest.raises(InputError, match="changed while it was in use"):
        list(room.workers.parts([whole.read]).each(type))


def test_workers_of_another_version_are_refused(room, monkeypatch):
    monkeypatch.setattr("ppdm_mpc.parts.workers._versions", lambda: "ppdm 0")
    with pytest.raises(InputError, match="The agent has ppdm 0, but a worker"):
        list(room.workers.parts([int]).each(str))


def test_a_job_outlives_a_worker_that_is_killed(tmp_path, cluster, monkeypatch):
    admission = site(tmp_path, cluster.scheduler_address).run(min_count=12)
    count, killed = PartedIndex.count, []

    def count_after_a_kill(index, batch):
        if batch.length == 3 and not killed:
            with distributed.Client(cluster, set_as_default=False) as client:
                holders = client.who_has(admission.holding.table.transactions().parts.futures)
                (victim,) = Counter(w for held in holders.values() for w in held).most_common(1)
                killed.append(client.run(os.getpid)[victim[0]])
            os.kill(killed[0], signal.SIGKILL)
        return count(index, batch)

    monkeypatch.setattr(PartedIndex, "count", count_after_a_kill)
    monkeypatch.setattr("ppdm_mpc.parts.index._FRESH_PASSES", 0)  # it holds indexes too
    outcome = simulate([admission.holding, read(OTHERS), read(OTHERS)], Job.of(min_count=12))
    found = {frozenset(map(str.lower, items)): n for items, n in oracle.found(outcome).items()}
    assert found == oracle.frequent(folded(ROWS + 2 * OTHERS), 12)
    assert killed


def test_a_cluster_with_no_workers_or_no_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr("ppdm_mpc.parts.workers.PATIENCE", 0.2)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as idle:
        guarded, workers = site(tmp_path, idle.scheduler_address), Workers(idle.scheduler_address)
        assert "Dask cluster does not answer" in guarded.review(min_count=12).reason
        assert "no worker" in guarded.remarks[-1]
    with pytest.raises(UnreachableError, match="was lost"):
        list(workers.parts([int]).each(str))
    assert not workers.is_connected
    workers.close()


def test_no_job_can_name_a_scheduler():

    for options in (Job, Dataset):
        with pytest.raises(InputError, match="scheduler"):
            options.of(scheduler="tcp://127.0.0.1:1")


def test_a_scheduler_that_does_not_answer_is_named_to_the_operator_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("ppdm_mpc.parts.workers._CONNECTING", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        guarded = site(tmp_path, address)
        assert "127.0.0.1" not in guarded.gate.datasets()["data"]
    assert f"{address} cannot be reached" in guarded.remarks[-1]
