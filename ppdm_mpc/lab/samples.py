"""Made-up baskets, for experiments that bring no data of their own."""

import numpy as np

from ppdm_mpc.errors import InputError

MOST_CELLS = 10**8


def made_up(rows: int, items: int, seed: int = 0) -> list[list[str]]:
    """Items of falling popularity, and a few bundles that tend to be bought together."""
    if rows < 1 or items < 2 or rows * items > MOST_CELLS or seed < 0:
        raise InputError(
            f"Made-up data needs a row, two items, at most {MOST_CELLS:,} cells, "
            "and a seed of 0 or more."
        )
    chance = np.random.default_rng(seed)
    held = chance.random((rows, items), np.float32) < 0.4 / np.sqrt(np.arange(1, items + 1))
    for _ in range(min(items // 8 + 1, 12)):
        bundle = chance.choice(items, min(items, 4), replace=False)
        held[:, bundle] |= chance.random((rows, 1)) < 0.12
    names = np.array([f"item-{item + 1:0{len(str(items))}}" for item in range(items)])
    return [names[row].tolist() for row in held]
