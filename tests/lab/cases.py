"""Small cases, and the tutorial's protocol as a file."""

from functools import cache

import polars as pl

from ppdm_mpc import lab
from tests.test_docs import ROOT, examples_in

PAGE = ROOT / "docs" / "lab.md"
ROWS = lab.made_up(400, 14)


@cache
def horizontal(sites, **options):
    return lab.Case.of([ROWS[site::sites] for site in range(sites)], min_count=20, **options)


@cache
def vertical(sites, missing=0, **options):
    """Site s lacks the first `s * missing` ids."""
    rows, frames = lab.made_up(120, 10), []
    for site in range(sites):
        own = [[item for item in row if int(item[5:]) % sites == site] for row in rows]
        pairs = [(str(n), i) for n, row in enumerate(own) for i in row or [None]]
        frame = pl.DataFrame(pairs, {"id": pl.String, "item": pl.String}, orient="row")
        frames.append(frame.filter(pl.col("id").cast(int) >= site * missing))
    options |= {"partition": "vertical", "id": "id", "item": "item", "key_bits": 2048}
    return lab.Case.of(frames, min_count=5, **options)


def site_files(folder, rows=ROWS, sites=3):
    files = [folder / f"shop-{site}.csv" for site in range(sites)]
    for site, file in enumerate(files):
        file.write_text("".join(",".join(row) + "\n" for row in rows[site::sites] if row))
    return list(map(str, files))


def tutorial(folder, old="", new=""):
    text = examples_in(PAGE)[0]
    assert old in text
    (folder / "split_sum.py").write_text(text.replace(old, new))
    return str(folder / "split_sum.py")
