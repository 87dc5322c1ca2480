"""The contract suite: any protocol against brute force, on inputs that have tripped others up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import polars as pl

from ppdm_mpc.errors import PpdmError
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.interface import Protocol
from ppdm_mpc.lab.registry import find
from ppdm_mpc.lab.samples import made_up
from ppdm_mpc.lab.trial import Trial, run_trial

Baskets = list[list[str]]


class ContractError(PpdmError):
    """A protocol gave a wrong result."""


@dataclass(frozen=True)
class _Example:
    name: str
    partition: str
    sites: list[Baskets]  # vertical: row r has the id r, and a shorter site lacks the last ids
    min_count: int
    max_length: int | None = None


def check_contract(protocol: str | Path | Protocol) -> list[str]:
    """The names of the cases that were run. The first that fails raises `ContractError`.

    An approximate protocol must finish them with all parties agreed, whatever it finds.
    """
    protocol, passed = find(protocol), list[str]()
    for example in _examples(protocol):
        title = f"{example.name} ({example.partition}, {len(example.sites)} sites)"
        try:
            fault = _fault(example, run_trial(_case(example), protocol, seed=len(passed)))
        except Exception as error:
            error.add_note(f"The case was: {title}.")
            raise
        if fault:
            raise ContractError(f"{protocol.label} fails the case {title}: {fault}.")
        passed.append(title)
    return passed


def _examples(protocol: Protocol) -> Iterator[_Example]:
    few = protocol.least_sites
    many = min(protocol.most_sites or few + 3, few + 3)
    for partition in ("horizontal", "vertical"):
        if partition not in protocol.partitions:
            continue
        for name, text, *job in _HORIZONTAL if partition == "horizontal" else _VERTICAL:
            sites = list(map(_baskets, text.split("|")))
            idle: Baskets = [[]] * (len(sites[0]) if partition == "vertical" else 0)
            yield _Example(name, partition, sites + [idle] * (few - len(sites)), *job)
        for n in sorted({few, min(few + 1, many), many}):
            rows = made_up(40, 8, seed=n)
            if partition == "horizontal":
                sites = [rows[site::n] for site in range(n)]
            else:
                sites = [[[i for i in r if int(i[5:]) % n == s] for r in rows] for s in range(n)]
            yield _Example("made-up rows", partition, sites, 4)


# Two sites' baskets, where `ab*3` is three of {a, b}; the threshold; and any limit on the length.
_Table = tuple[tuple[str, str, int] | tuple[str, str, int, int], ...]
_HORIZONTAL: _Table = (
    ("counts at and just under the threshold", "ab*2 c*2 | ab d*2", 3),
    ("frequent at one site only", "ab*5 c | c*9 d*9", 5),
    ("frequent at a site but not overall", "ab*2 | a*9 b*9 c*9", 4),
    ("a site with no rows", " | abc*3 ab", 2),
    ("empty baskets", "-*5 ab*2 | -*3 ab", 3),
    ("nothing is frequent", "ab c | d", 2),
    ("a threshold above the number of rows", "ab*2 | ab", 300),
    ("a threshold of one row", "abcd é | 茶b", 1),
    ("a limit on the length", "abcd*2 | abcd*2", 2, 2),
    ("totals past 8 bits", "ab*200 c | ab*100 c*30", 250),
    ("totals past 16 bits", "ab*40000 c | ab*30000 c*9", 66000),
)
_VERTICAL: _Table = (
    ("counts at and just under the threshold", "a*3 b*2 | x*5", 3),
    ("frequent items that never meet", "a*3 -*3 | -*3 x*3", 2),
    ("several items at each site", "abc*3 a b | xy*4 x", 3),
    ("ids that one site lacks", "a*2 b*5 | x*4", 2),
    ("nothing is frequent", "a b c | x y z", 2),
    ("a limit on the length", "ab*3 | xy*3", 2, 2),
    ("totals past 8 bits", "a*260 - | x*261", 257),
)


def _baskets(text: str) -> Baskets:
    runs = (run.partition("*") for run in text.split())
    return [list(items.strip("-")) for items, _, copies in runs for _ in range(int(copies or 1))]


def _case(example: _Example) -> Case:
    job = {"min_count": example.min_count, "max_length": example.max_length, "key_bits": 2048}
    if example.partition == "horizontal":
        return Case.of(example.sites, layout="baskets", **job)
    frames = [
        pl.DataFrame(
            [(str(row), item) for row, basket in enumerate(rows) for item in basket or [""]],
            {"id": pl.String, "item": pl.String},
            orient="row",
        )
        for rows in example.sites
    ]
    return Case.of(frames, partition="vertical", id="id", item="item", **job)


def _brute_force(example: _Example) -> dict[tuple[str, ...], int]:
    if example.partition == "horizontal":
        rows = [row for site in example.sites for row in site]
    else:
        rows = [[i for part in parts for i in part] for parts in zip(*example.sites, strict=False)]
    counts = Counter[tuple[str, ...]]()
    for row, copies in Counter(tuple(sorted(row)) for row in rows).items():
        for length in range(1, (example.max_length or len(row)) + 1):
            counts.update(dict.fromkeys(combinations(row, length), copies))
    return {itemset: count for itemset, count in counts.items() if count >= example.min_count}


def _fault(example: _Example, trial: Trial) -> str:
    if trial.network.unread:
        return f"{trial.network.unread} messages were sent and never read"
    views = [trial.case.itemsets_of(outcome).keys() for outcome in trial.outcomes if outcome]
    if any(view != views[0] for view in views):
        return "the parties disagree on which itemsets are frequent"
    if not trial.protocol.exact:
        return ""
    truth = _brute_force(example)
    rows = trial.result.itemsets.iter_rows(named=True)
    found = {tuple(sorted(row["items"])): row.get("count") for row in rows}
    for itemset in sorted(truth.keys() | found.keys(), key=lambda items: (len(items), items)):
        shown = "{" + ", ".join(itemset) + "}"
        if itemset not in found:
            return f"it misses {shown}, which is in {truth[itemset]} rows"
        if itemset not in truth:
            return f"it reports {shown}, which is not in the result of pooling"
        if found[itemset] not in (None, truth[itemset]):
            return f"it counts {found[itemset]} rows with {shown}, and there are {truth[itemset]}"
    return ""
