"""Steps that overlap but share state take turns, in one order at every party.

The order in which such steps arrive depends on timing, so the coordinator's is announced. It tells
nothing about data. Cost: half a round for each turn.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.public import announce


class Turns:
    def __init__(self) -> None:
        self._given = self._finished = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def taken(self, party: Party) -> AsyncIterator[None]:
        self._given += 1
        turn = await announce(party, self._given - 1, int)
        async with self._changed:
            await self._changed.wait_for(lambda: self._finished == turn)
            yield
            self._finished += 1
            self._changed.notify_all()
