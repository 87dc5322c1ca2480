from dataclasses import replace

import pytest

from ppdm_mpc.codec import encode
from ppdm_mpc.errors import PeerError
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.public import publish


class Altering(Network):
    async def deliver(self, message):
        if message.sender == 1 and message.step == "/3.publish":
            message = replace(message, payload=encode(99))
        await super().deliver(message)


def test_a_site_notices_when_its_own_value_comes_back_changed():
    def program(party):
        return publish(party, party.index, int)

    assert run_in_memory(program, 2) == [[0, 1]] * 3
    with pytest.raises(PeerError, match="not what site-2 sent"):
        run_in_memory(program, 2, network=Altering())
