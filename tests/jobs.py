"""Short ways to run a job in memory."""

from hypothesis import strategies as st

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.pipeline.simulate import simulate
from tests import oracle

ROWS = st.lists(st.lists(st.sampled_from("abcdef"), max_size=6, unique=True), max_size=10)
SITES = st.lists(ROWS, min_size=2, max_size=4).filter(any)


def tables(sites, **data_options):
    """One table for each site, from lists of baskets or from text such as `ab x2 | a, c`."""
    if isinstance(sites, str):
        sites = map(oracle.baskets, sites.split("|"))
    return [read(rows, Dataset.of(**data_options)) for rows in sites]


def mine(sites, hosts=(), **options):
    return simulate(tables(sites), Job.of(**options), hosts=hosts)


def pooled(sites):
    return [row for rows in sites for row in rows]


def world(sites, **options):
    """A whole job as a program for the view tests."""
    holdings = [*map(Holding, tables(sites)), Holding()]
    job = Job.of(**{"protocol": "masking", "release": "counts"} | options)
    return lambda party: run_job(party, job, holdings[party.index], {})


def written(counts):
    """`{"ab": 3}` for `{frozenset("ab"): 3}`."""
    return {"".join(sorted(itemset)): count for itemset, count in counts.items()}
