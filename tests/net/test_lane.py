import asyncio
import os
from contextlib import asynccontextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.net import lane as lanes
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.connection import Connection
from ppdm_mpc.net.lane import WINDOW
from ppdm_mpc.net.wire import CHUNK_BYTES, LostError


@asynccontextmanager
async def joined():
    """Two ends of a stream, and the batches that the first has written."""
    near, far, there, back, written = Connection("far"), Connection("near"), *queues(), []

    async def write(batch):
        written.append(batch)
        await there.put(batch)

    forever = asyncio.Event().wait
    runs = [near.run(back.get, write, forever()), far.run(there.get, back.put, forever())]
    running = asyncio.gather(*runs)
    try:
        async with asyncio.timeout(60):
            yield near, far, written
    finally:
        near.end()
        far.end()
        await running


def queues():
    return asyncio.Queue(), asyncio.Queue()


async def settle():
    for _ in range(200):
        await asyncio.sleep(0)


def run(test):
    asyncio.run(test())


def test_messages_of_any_size_arrive_whole_and_in_order():
    sizes = (0, 1, CHUNK_BYTES, CHUNK_BYTES + 1, WINDOW + 5 * CHUNK_BYTES, 2)
    messages = [os.urandom(size) for size in sizes]

    @run
    async def _():
        async with joined() as (near, far, written):
            ours, theirs = near.open(), far.open()
            sending = asyncio.gather(*(ours.send("/a", message) for message in messages))
            assert [await theirs.receive("/a") for _ in messages] == messages
            await sending
            assert max(map(len, written)) < 3 * CHUNK_BYTES


def test_frames_of_one_turn_share_a_batch():
    @run
    async def _():
        async with joined() as (near, far, written):
            ours, theirs = near.open(), far.open()
            for step in range(50):
                await ours.send(f"/{step}", b"x")
            await theirs.receive("/49")
            assert len(written) == 1


def test_a_party_that_does_not_read_holds_the_sender_back_and_no_other_lane():
    @run
    async def _():
        async with joined() as (near, far, _written):
            ours, theirs, other, others = near.open(), far.open(), near.open(), far.open()

            async def flood():
                for _ in range(4 * WINDOW // CHUNK_BYTES):
                    await ours.send("/a", bytes(CHUNK_BYTES))

            flooding = asyncio.create_task(flood())
            await settle()
            assert not flooding.done() and theirs.bytes_received <= 2 * WINDOW
            await other.send("/b", b"through")
            assert await others.receive("/b") == b"through"
            for _ in range(4 * WINDOW // CHUNK_BYTES):
                await theirs.receive("/a")
            await flooding


@given(st.lists(st.integers(0, 12_000), min_size=1, max_size=8), st.randoms())
def test_no_order_of_sending_and_reading_deadlocks(monkeypatch, sizes, chance):
    monkeypatch.setattr(lanes, "WINDOW", 4096)

    async def talk(lane):
        for step, size in enumerate(sizes):
            await lane.send(f"/{step}", bytes(size))
        for step in chance.sample(range(len(sizes)), len(sizes)):
            assert len(await lane.receive(f"/{step}")) == sizes[step]

    @run
    async def _():
        async with joined() as (near, far, _written):
            await asyncio.gather(talk(near.open()), talk(far.open()))


def test_a_peer_cannot_pile_up_messages_that_nobody_asks_for(monkeypatch):
    monkeypatch.setattr(lanes, "MOST_UNREAD_BYTES", 100_000)

    @run
    async def _():
        async with joined() as (near, far, _written):
            ours, theirs = near.open(), far.open()
            for step in range(200):
                await ours.send(f"/unwanted{step}", b"")
            with pytest.raises(LimitError):
                await theirs.receive("/wanted")


@pytest.mark.parametrize(
    "frames",
    [
        [pb.Frame()],
        [pb.Frame(credit=2**63)],
        [pb.Frame(step="/" * 2000)],
        [pb.Frame(step="/b", payload=bytes(CHUNK_BYTES + 1))],
        [pb.Frame(step="Done")],
    ],
    ids=["empty", "unearned credit", "long step", "long chunk", "early end"],
)
def test_a_bad_frame_fails_its_lane_alone(frames):
    @run
    async def _():
        async with joined() as (near, far, _written):
            _, victim, other, others = near.open(), far.open(), near.open(), far.open()
            for frame in frames:
                near._post(frame)
            with pytest.raises(PeerError, match="near"):
                await victim.receive("/a")
            await other.send("/a", b"fine")
            assert await others.receive("/a") == b"fine"


def test_a_peer_that_ignores_its_credit_is_stopped():
    @run
    async def _():
        async with joined() as (near, far, _written):
            victim = far.open()
            for _ in range(3 * WINDOW // CHUNK_BYTES):
                near._post(pb.Frame(step="/a", payload=bytes(CHUNK_BYTES)))
            assert isinstance(await victim.broken, PeerError)
            assert victim.bytes_received <= 2 * WINDOW


def test_a_lost_stream_wakes_all_who_wait():
    @run
    async def _():
        async with joined() as (near, _far, _written):
            waiting = asyncio.create_task(near.open().receive("/a"))
            await settle()
            near.end()
            with pytest.raises(LostError, match="far"):
                await waiting
