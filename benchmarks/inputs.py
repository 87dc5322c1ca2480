"""The benchmarks' inputs as files, one for each site. They are made once and kept."""

import gzip
import tempfile
from dataclasses import astuple
from pathlib import Path

from benchmarks.measure import DATA, known
from benchmarks.quest import Quest

_KEPT = Path(tempfile.gettempdir(), "ppdm-benchmarks")


def public(dataset: str, sites: int = 3) -> list[Path]:
    """A public basket file, with row r at site r mod `sites`."""
    source = DATA / known(dataset)["file"]
    folder = _KEPT / f"{dataset}-{sites}"
    folder.mkdir(parents=True, exist_ok=True)
    lines = gzip.decompress(source.read_bytes()).splitlines(keepends=True)
    paths = [folder / f"site-{site + 1}{source.suffixes[0]}" for site in range(sites)]
    for site, path in enumerate(paths):
        path.write_bytes(b"".join(lines[site::sites]))
    return paths


def threshold(dataset: str, level: str) -> int:
    return known(dataset)["thresholds"][level]["min_count"]


def generated(quest: Quest, sites: int = 3) -> list[Path]:
    folder = _KEPT / "-".join(map(str, ("quest", sites, *astuple(quest))))
    if not folder.exists():
        quest.write(folder.with_name("draft"), sites)
        folder.with_name("draft").rename(folder)
    return sorted(folder.iterdir())
