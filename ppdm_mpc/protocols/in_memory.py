"""Runs a program at every party of one process, with real keys and real messages."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from cryptography.hazmat.primitives.asymmetric import ec

from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols.keys import Credentials, agree_on_keys
from ppdm_mpc.protocols.party import Party, Seat

R = TypeVar("R")


def run_in_memory(
    program: Callable[[Party], Awaitable[R]],
    sites: int,
    *,
    hosts: Iterable[int] = (),
    network: Network | None = None,
) -> list[R]:
    """Each site's result, then the coordinator's: so `results[party.index]` is that party's."""
    with ThreadPoolExecutor(1) as thread:  # a notebook's own event loop is already running
        run = run_parties(program, sites, frozenset(hosts), network or Network())
        return thread.submit(asyncio.run, run).result()


async def run_parties(
    program: Callable[[Party], Awaitable[R]],
    sites: int,
    hosts: frozenset[int],
    network: Network,
    entropy: Callable[[int], bytes] = os.urandom,
) -> list[R]:
    names = tuple(f"site-{number + 1}" for number in range(sites))
    identities = {i: ec.generate_private_key(ec.SECP256R1()) for i in [*range(sites), COORDINATOR]}
    public_keys = {index: key.public_key() for index, key in identities.items()}

    async def play(index: int) -> R:
        credentials = Credentials(identities[index], public_keys, b"in memory")
        seat = Seat(index, names, hosts)
        return await program(await agree_on_keys(network.link(index), seat, credentials, entropy))

    return await together(map(play, identities))


async def together(coroutines: Iterable[Coroutine[Any, Any, R]]) -> list[R]:
    """Run all; the first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
