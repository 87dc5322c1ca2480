import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import psutil
import pytest

import ppdm_mpc as ppdm
from benchmarks.delay import delayed_cluster
from ppdm_mpc.cluster import launch
from tests import oracle
from tests.coordinator.running import until

ROWS = [[["a", "b"]] * 3, [["a"], ["c"], ["c"]], [["b"], ["c"], ["c"], ["c"]]]
RIGHT = {frozenset("a"): 4, frozenset("b"): 4, frozenset("c"): 5}


def found(result):
    return {frozenset(items): count for items, count in result.itemsets["items", "count"].rows()}


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("site") / "baskets.dat"


@pytest.fixture(scope="module")
def shared(file):
    with ppdm.LocalCluster([ROWS[0], pl.DataFrame({"items": ROWS[1]}), file]) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared, file):
    file.write_text("b\nc\nc\nc\n")
    return shared


def test_lists_frames_and_files_mine_as_if_pooled(cluster):
    result = cluster.mine(min_support=0.4)
    assert found(result) == RIGHT and result.transactions == 10
    assert len({os.getpid(), *cluster.process_ids.values()}) == 5


def test_it_works_inside_a_running_event_loop_and_from_several_threads(cluster):
    async def notebook():
        return cluster.mine(min_support=0.4)

    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda _: asyncio.run(notebook()), range(6))
        assert [found(result) for result in results] == [RIGHT] * 6


def test_a_changed_file_is_read_again_and_a_level_over_4_mib_passes(cluster, file):
    cluster.mine(min_count=4)
    file.write_text("".join(f"i{n} i{n + 1}\n" * 150 for n in range(0, 4000, 2)))
    result = cluster.mine(min_count=150)
    assert result.itemsets.height == 6000 and set(result.itemsets["count"]) == {150}
    assert max(phase.bytes_sent for phase in result.record.phases) > 6 * (4 << 20)


def test_the_user_sees_a_sites_private_error_which_the_coordinator_never_gets(cluster, file):
    file.unlink()
    with pytest.raises(ppdm.InputError, match=r"At site-3: .*baskets\.dat") as error:
        cluster.mine(min_count=1)
    assert "baskets.dat" not in error.value.public


def test_a_sites_remarks_reach_the_user(cluster, file, caplog):
    file.write_text("Milk\nmilk\n")
    cluster.mine(min_count=1)
    assert any("site-3" in text and "milk" in text.lower() for text in caplog.messages)


def test_an_interrupted_job_leaves_the_cluster_usable_and_empty(cluster):
    def interrupt(_status):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cluster.mine(min_count=1, watch=interrupt)
    assert found(cluster.mine(min_count=4)) == RIGHT
    assert cluster._consortium.jobs() == []


def test_no_key_is_ever_on_disk(cluster):
    files = [path for path in cluster._launch.folder.rglob("*") if path.is_file()]
    assert files and not any(b"PRIVATE KEY" in path.read_bytes() for path in files)
    assert cluster._launch.folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("sources", "options", "remedy"),
    [
        ("a.csv", {}, "a source for each site"),
        (["a.csv"], {}, "2 to 50 sites"),
        (["a.csv"] * 51, {}, "2 to 50 sites"),
        (ROWS, {"coordinator_at": 3}, "from 0 to 2"),
        (ROWS, {"layuot": "long"}, "Did you mean layout"),
        ([["tea", "jam"], ROWS[0]], {}, "tea|basket"),
    ],
)
def test_a_bad_start_names_the_remedy_and_leaves_no_process(sources, options, remedy):
    before = psutil.Process().children()
    with pytest.raises(ppdm.InputError, match=remedy):
        ppdm.LocalCluster(sources, **options)
    assert psutil.Process().children() == before


def test_a_dying_site_fails_the_job_by_name_and_an_exception_leaves_nothing():
    with pytest.raises(ZeroDivisionError), delayed_cluster(ROWS, 0.02) as cluster:

        def kill(status):
            if status.state == "running" and not gone(cluster.process_ids["site-2"]):
                os.kill(cluster.process_ids["site-2"], signal.SIGKILL)

        for watch in (kill, None):
            with pytest.raises(ppdm.UnreachableError, match="site-2"):
                cluster.mine(min_count=1, watch=watch)
        raise ZeroDivisionError
    assert all(map(gone, cluster.process_ids.values())) and not cluster._launch.folder.exists()
    with pytest.raises(ppdm.InputError, match="closed"):
        cluster.mine(min_count=1)


def test_a_site_can_run_the_coordinator_and_members_can_be_spawned(monkeypatch):
    popen = subprocess.Popen

    def without_fork(command, **options):
        run = "import ppdm_mpc.cluster.launcher as l, sys; l._CAN_FORK = False; "
        return popen(
            [sys.executable, "-c", run + "l.Launcher(sys.argv[1]).run()", command[-1]], **options
        )

    monkeypatch.setattr(launch.subprocess, "Popen", without_fork)
    with ppdm.LocalCluster(ROWS[1:], coordinator_at=0, min_count=2) as cluster:
        result = cluster.mine()
        with pytest.raises(ppdm.RefusedError, match="masking is not safe"):
            cluster.mine(protocol="masking")
    assert (result.job.protocol, result.job.release) == ("ot", "patterns")
    assert result.itemsets["items"].to_list() == [["c"]]


SCRIPT = """
import time
import ppdm_mpc as ppdm
with ppdm.LocalCluster([[["a"]], [["a"]]]) as cluster:
    print(cluster._launch.folder, cluster._launch.process.pid, *cluster.process_ids.values())
    time.sleep(600)
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_script_with_no_main_guard_leaves_nothing_however_it_ends(tmp_path, how):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-u", script], **pipes) as user:
        folder, *pids = user.stdout.readline().split()
        user.send_signal(how)
    assert len(pids) == 4
    until(lambda: all(gone(int(pid)) for pid in pids), 30)
    assert not Path(folder).exists()


def test_a_cluster_may_have_fifty_sites():
    rows = [[["a", "b"], ["a", f"own{site}"]] for site in range(50)]
    with ppdm.LocalCluster(rows) as cluster:
        result = cluster.mine(min_count=50)
    assert found(result) == oracle.frequent([row for site in rows for row in site], 50)


def test_a_file_that_is_given_twice_is_named(tmp_path, caplog):
    (tmp_path / "a.dat").write_text("a\n")
    ppdm.LocalCluster([tmp_path / "a.dat", [["a"]], f"{tmp_path}/./a.dat"]).close()
    assert caplog.text.count("a.dat is given more than once") == 1


def test_the_command_lines_out_is_pointed_to_save(cluster):
    with pytest.raises(ppdm.InputError, match=r"result\.save"):
        cluster.mine(min_count=1, out="result")
