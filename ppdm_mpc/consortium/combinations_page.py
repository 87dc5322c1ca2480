"""Prints docs/combinations.md from the tables that the code obeys."""

from collections.abc import Iterable, Sequence
from typing import get_args

from ppdm_mpc.consortium.combinations import CLASHES, clash_between
from ppdm_mpc.consortium.safety import PROTOCOLS, RELEASES, Setting, assess
from ppdm_mpc.job import Job, Partition
from ppdm_mpc.options import flag, options_of

_WAYS = (
    *(f"--partition {partition}" for partition in get_args(Partition)),
    *(f"--protocol {protocol}" for protocol in PROTOCOLS),
    *(f"--release {release}" for release in RELEASES),
)
# The organisations of the sites, the coordinator and the analyst. N holds no data.
_SETTINGS = (
    *(("AB", "N", "N"), ("AB", "N", "A"), ("AB", "A", "A")),
    *(("ABC", "N", "N"), ("ABC", "N", "A"), ("ABC", "A", "A"), ("ABC", "A", "B")),
    *(("ABB", "A", "A"), ("ABCD", "A", "B")),
)

_PAGE = """\
# What goes together

<!-- Generated: python -m ppdm_mpc.consortium.combinations_page > docs/combinations.md -->

A job that these tables rule out is refused before any counting, with the reason.

## Safe protocols and releases

Each letter is an organisation, and N is one that holds no data. A job that names no protocol or
release gets the first of each list that every site's [policy](policy.md) accepts. Between `ot` and
`paillier`, `--link-speed` decides. `noisy` is safe wherever its options are allowed and the sites'
budgets cover it, and is never picked unasked.

{safety}

## Options by partition, protocol and release

{options}

## Options that exclude each other

{clashes}
"""


def page() -> str:
    options = [flag(name) for name in options_of(Job)]
    options[options.index("--target")] = "--target closed"
    options.insert(options.index("--target closed") + 1, "--target maximal")
    listed = [
        o for o in options if o not in ("--dataset", "--partition", "--protocol", "--release")
    ]
    return _PAGE.format(
        safety=_table(
            ["sites", "coordinator", "analyst", *get_args(Partition)],
            (_safety_row(*setting) for setting in _SETTINGS),
        ),
        options=_table(
            ["", *(way.split()[1] for way in _WAYS)],
            (
                [f"`{option}`", *(_cell(option, way) for way in _WAYS)]
                for option in (*_WAYS[3:], *listed, "--bins")
            ),
        ),
        clashes=_table(
            ["none of these", "goes with any of these", "because"],
            ([_code(clash.these), _code(clash.those), clash.reason] for clash in CLASHES),
        ),
    )


def _safety_row(sites: str, coordinator: str, analyst: str) -> list[str]:
    setting = Setting({str(place): org for place, org in enumerate(sites)}, coordinator, analyst)
    row = [", ".join(sites), coordinator, analyst]
    for partition in get_args(Partition):
        safety = assess(partition, setting)
        exact = [release for release in safety.releases if release != "noisy"]
        row.append(f"{_code(safety.protocols)}; {_code(exact)}" if safety.protocols else "none")
    return row


def _cell(option: str, way: str) -> str:
    if option.split()[0] == way.split()[0]:
        return ""
    return "no" if clash_between(option, way) else "yes"


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    print(page(), end="")
