"""Files of baskets, and what is in them, without the product's readers or miners."""

from fractions import Fraction
from math import ceil

import ppdm_mpc as ppdm


def hidden(folder, rows, sensitive, name="d.dat", **options):
    """The rows of the copy, as sets, and the effects."""
    mark = " " if name.endswith(".dat") else ","
    (folder / name).write_text("".join((mark.join(sorted(row)) or mark) + "\n" for row in rows))
    done = ppdm.hide(folder / name, sensitive, folder / "out", **options)
    lines = done.copy.read_text().splitlines()
    return [set(line.split(mark)) - {""} for line in lines if line.strip()], done


def count(rows, items):
    return sum(set(items) <= set(row) for row in rows)


def least(rows, min_count=None, min_support=None):
    return min_count or max(1, ceil(Fraction(min_support) * len(rows)))


def shows(rows, pattern, min_confidence=None, **threshold):
    left, right = pattern if isinstance(pattern, tuple) else ([], pattern)
    both = count(rows, [*left, *right])
    confident = not left or both >= Fraction(min_confidence or 0) * count(rows, left)
    return both >= least(rows, **threshold) and confident
