"""Run topics, print their ratios, and write them into docs/performance.md."""

import os
import re
from dataclasses import asdict
from importlib import import_module

import click
import msgspec

from benchmarks import page
from benchmarks.measure import ROOT

TOPICS = {
    "horizontal": "Horizontal jobs against other engines",
    "everywhere": "Hard and generated inputs",
    "command": "The whole command",
    "scaling": "Growth with rows, candidates, sites and delay",
    "memory": "Larger than memory",
    "vertical": "Vertical jobs and star schemas",
    "two_party": "Two organisations with no neutral party",
    "reading": "Reading",
    "findings": "Rules and condensed itemsets",
    "privacy": "Noisy releases",
    "utility": "Utility",
    "hiding": "Hiding",
    "sequences": "Sequences",
    "lab": "The laboratory",
    "faults": "Faults and endurance",
}
FIGURES = ROOT / "benchmarks" / "figures.json"


@click.command(help=__doc__)
@click.argument("topics", nargs=-1, type=click.Choice(list(TOPICS)))
@click.option("--quick", is_flag=True, help="Leave out the slow cases, and write nothing.")
@click.option("--page-only", is_flag=True, help="Write the page from the figures as they stand.")
def main(topics: tuple[str, ...], quick: bool, page_only: bool) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    for topic in () if page_only else topics or TOPICS:
        module = import_module(f"benchmarks.{topic}")
        rows = module.run(quick)
        click.echo(f"\n{TOPICS[topic]}\n\n{page.table(rows)}")
        if not quick:
            method = re.sub(r"(?<!\n)\n(?!\n)", " ", module.__doc__.strip())
            sections = _saved() | {topic: page.Section(method, page.machine(), rows)}
            FIGURES.write_bytes(msgspec.json.format(_encode(sections), indent=1) + b"\n")
    if not quick:
        sections = _saved()
        page.write({(t, title): sections[t] for t, title in TOPICS.items() if t in sections})


def _saved() -> dict[str, page.Section]:
    saved = FIGURES.read_bytes() if FIGURES.exists() else b"{}"
    return msgspec.json.decode(saved, type=dict[str, page.Section])


def _encode(sections: dict[str, page.Section]) -> bytes:
    return msgspec.json.encode({t: asdict(s) for t, s in sections.items()}, enc_hook=float)


if __name__ == "__main__":
    main()
