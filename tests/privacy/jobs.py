"""Noisy jobs in memory, with keys, and so noise, that follow from a seed."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.net.memory import Network
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.protocols.in_memory import run_parties


def noisy(tables, seed=0, network=None, report=None, hosts=(), **options):
    job = Job.of(**{"protocol": "masking", "release": "noisy", "epsilon": 1} | options)
    holdings = [t if isinstance(t, Holding) else Holding(t) for t in [*tables, Holding()]]

    def program(party):
        if report:
            party.seat = replace(party.seat, report=lambda news: report((party.index, news)))
        return run_job(party, job, holdings[party.index], {})

    entropy = random.Random(seed).randbytes
    run = run_parties(program, len(tables), frozenset(hosts), network or Network(), entropy)
    with ThreadPoolExecutor(1) as thread:  # on the main one, asyncio spells out the result's repr
        return thread.submit(asyncio.run, run).result()[-1]


def shoppers(rows, items, length, seed=0):
    """Baskets of common and rare items, in which i0 brings i1, and i2 and i3 bring i4."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(4, items + 4)
    holds = rng.random((rows, items)) < length * chances / chances.sum()
    holds[:, 1] |= holds[:, 0] & (rng.random(rows) < 0.9)
    holds[:, 4] |= holds[:, 2] & holds[:, 3]
    return [[f"i{item}" for item in np.flatnonzero(row)] for row in holds]


def catalogue(items):
    return [f"i{item}" for item in range(items)]


def columns(*sites):
    """A vertical table for each site's {id: items}. An item outside any catalogue keeps the id."""
    frames = (
        pl.DataFrame(
            [(str(id), item) for id, items in rows.items() for item in [*items, "-"]],
            schema=["id", "item"],
            orient="row",
        )
        for rows in sites
    )
    return [read(f, Dataset.of(id="id", item="item"), partition="vertical") for f in frames]


def by_parity(rows):
    """Two sites' {id: items}, one with the even items and one with the odd."""
    return [
        {id: [item for item in row if int(item[1:]) % 2 == site] for id, row in enumerate(rows)}
        for site in (0, 1)
    ]
