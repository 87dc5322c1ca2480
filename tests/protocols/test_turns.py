import asyncio

from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.turns import Turns


def test_every_party_follows_the_coordinators_order_whatever_its_own():
    arrivals = {0: [0, 1, 2], 1: [2, 1, 0], -1: [1, 2, 0]}

    async def program(party):
        turns, log = Turns(), []

        async def work(party, part):
            for _ in range(5 * arrivals[party.index].index(part)):
                await asyncio.sleep(0)
            async with turns.taken(party):
                log.append(part)
                await asyncio.sleep(0.001)
                log.append(part)

        await party.pipeline(work, range(3), 3)
        return log

    assert run_in_memory(program, 2) == [[1, 1, 2, 2, 0, 0]] * 3
