import asyncio
from itertools import count

import pytest

from ppdm_mpc import lab
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.lab.network import Line, ModelledNetwork
from ppdm_mpc.lab.seats import run_with_given_keys
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.simulate import simulate
from ppdm_mpc.protocols.party import compute
from tests.lab.cases import ROWS, horizontal, vertical


def play(program, sites, line, cpu_clock=lambda: 0.0):
    network = ModelledNetwork(line, cpu_clock=cpu_clock)
    network.run(run_with_given_keys(program, sites, frozenset(), network))
    return network


def echo(messages, size):
    async def program(party):
        for site in party.sites if party.is_coordinator else ():
            for _ in range(messages):
                await party.receive_bytes(site)
            await party.send(site, b"")
        if not party.is_coordinator:
            for _ in range(messages):
                await party.send(COORDINATOR, bytes(size))
            await party.receive_bytes(COORDINATOR)

    return program


def test_messages_queue_on_their_own_line_only():
    network = play(echo(3, 125_000), 5, Line(round_trip_ms=80, megabits=2))
    assert network.seconds == pytest.approx(3 * 0.5 + 0.08)
    assert network.bytes_sent == 5 * 3 * 125_000


def test_parties_compute_side_by_side_and_each_pays_for_its_own():
    now = [0.0]

    def work(seconds):
        now[0] += seconds

    async def program(party):
        await echo(1, 1)(party.step("start"))
        await compute(1e12, work, {0: 3, 1: 5, COORDINATOR: 1}[party.index])
        await echo(1, 1)(party.step("end"))

    network = play(program, 2, Line(1000), lambda: now[0])
    assert network.seconds == pytest.approx(1 + 5 + 1)
    spent = {p: sum(c.cpu_seconds for (q, _), c in network.costs.items() if q == p) for p in (0, 1)}
    assert spent == {0: 3, 1: 5}


def test_two_hundred_sites_wait_on_the_virtual_clock():
    case = lab.Case.of([ROWS[2 * s : 2 * s + 2] for s in range(200)], min_count=20, max_length=2)
    totals = lab.run_trial(case, "ring", line=Line(60_000)).totals()
    assert totals["recall"] == totals["precision"] == 1
    # Half a trip to start, a lap at each level, and a trip to spread the last totals.
    assert totals["seconds"] / 60 == pytest.approx(0.5 + 2 * 200 + 1, abs=0.1)


def test_costs_by_party_and_phase_add_up_to_those_of_the_product():
    case, network = horizontal(3), Network()
    trial = lab.run_trial(case, "masking", line=Line(10))
    simulate(case.tables, Job.of(min_count=20), network=network)
    costs = trial.costs()
    assert sum(row["bytes_sent"] for row in costs) == trial.totals()["bytes_sent"]
    assert trial.totals()["bytes_sent"] == pytest.approx(network.bytes_sent, rel=0.1)
    assert {"keys", "items", "level 1", "level 2"} < {row["phase"] for row in costs}
    for name, party in (("site-2", trial.parties[1]), ("coordinator", trial.parties[-1])):
        own = [row for row in costs if row["party"] == name]
        assert sum(row["rounds"] for row in own) == party.rounds
        assert sum(row["seconds"] for row in own) == pytest.approx(trial.network.seconds, abs=0.1)


def test_a_second_vertical_run_aligns_its_rows_again():
    first, second = (lab.run_trial(vertical(2), "masking", seed=1).totals() for _ in range(2))
    assert first["rounds"] == second["rounds"]


@pytest.mark.parametrize("name", ["masking", "ring", "mask"])
def test_a_seed_fixes_the_messages_and_none_is_the_default(name):
    def payloads(seed):
        messages = lab.run_trial(horizontal(3), name, seed=seed, record=True).network.transcript
        return {m.payload for m in messages if ".keys" not in m.step}  # signatures stay random

    assert payloads(1) == payloads(1) != payloads(2)
    assert payloads(None) != payloads(None)


def test_it_runs_inside_a_notebooks_event_loop():
    async def cell():
        return play(echo(1, 1), 2, Line(10), count().__next__).bytes_sent

    assert asyncio.run(cell()) == 2


@pytest.mark.parametrize("line", [(-1, None), (float("nan"), None), (0, 0)])
def test_an_impossible_line_is_refused(line):
    with pytest.raises(InputError):
        Line(*line)
