import numpy as np
import pytest

from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.oblivious_transfer import both_pads, chosen_pads, seed_extension
from ppdm_mpc.protocols.two_sites import hear, relay, tell
from tests.two_sites import holes


@pytest.fixture(scope="module")
def sites():
    async def program(party):
        return party, await seed_extension(party)

    return run_in_memory(program, 2, hosts=[0])[:2]


@pytest.mark.parametrize("chooser", [0, 1])
def test_the_sender_lacks_one_seed_for_each_digit_and_holds_the_rest(sites, chooser):
    seeds, sender = sites[chooser][1].seeds, sites[1 - chooser][1]
    lacking = np.zeros(seeds.shape, bool)
    lacking[holes(sender.delta)] = True
    assert ((seeds != sender.punctured) == lacking).all()
    assert len(np.unique(seeds)) == seeds.size


@pytest.mark.parametrize("chooser", [0, 1])
@pytest.mark.parametrize("count", [0, 1, 63, 2048, 20_001])
def test_the_chooser_gets_the_pad_that_it_chose_and_not_the_other(sites, chooser, count):
    (one, ones_extension), (other, others_extension) = sites[chooser], sites[1 - chooser]
    choices = np.random.default_rng(count).integers(2, size=count, dtype=np.uint8)
    pads, request = chosen_pads(one.step("test"), ones_extension, choices)
    both = np.array(both_pads(other.step("test"), others_extension, request, count))
    assert (pads == both[choices, np.arange(count)]).all()
    assert len(np.unique(both[0] ^ both[1])) == 2 * count  # the hash broke the correlation


def test_each_step_has_its_own_streams_in_whatever_order_the_sites_take_them(sites):
    (one, ones_extension), (other, others_extension) = sites
    choices = np.zeros(5000, np.uint8)
    made = [chosen_pads(one.step("test"), ones_extension, choices) for _ in range(2)]
    steps = [other.step("test") for _ in range(2)]
    for step, (pads, request) in zip(reversed(steps), reversed(made), strict=True):
        assert (both_pads(step, others_extension, request, 5000)[0] == pads).all()
    requests = np.array([request for _, request in made])
    assert len(np.unique(requests)) == requests.size
    with pytest.raises(RuntimeError, match="used twice"):
        both_pads(steps[0], others_extension, made[0][1], 5000)


def test_three_sites_are_refused():
    with pytest.raises(InputError, match="for two sites"):
        run_in_memory(seed_extension, 3)


def test_a_message_of_the_wrong_size_names_its_sender():
    async def program(party):
        if party.is_coordinator:
            return await relay(party, 0)
        return await (hear(party, np.zeros(4)) if party.index else tell(party, np.zeros(3)))

    with pytest.raises(PeerError, match="site-1 sent 24 bytes where 32"):
        run_in_memory(program, 2)
