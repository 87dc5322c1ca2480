"""Names are matched in lower case. A secret vote on each letter puts the usual capitals back.

A letter is a capital when more rows write it so than not. Every party learns the spelling, and
nothing about any site's own. Cost: one threshold.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.threshold import at_least


async def usual_spelling(
    party: Party, names: Sequence[str], data: Transactions, transactions: int
) -> list[str]:
    text = "".join(names)
    small = {letter for letter in set(text) if _capital(letter) != letter}
    cased = [at for at, letter in enumerate(text) if letter in small] if small else []
    if not cased:
        return list(names)
    starts = [0, *accumulate(map(len, names))]
    votes, places = [0] * len(text), data.places_in(names)
    for item in np.flatnonzero(places >= 0).tolist():
        name, start = data.names[item], starts[places[item]]
        spellings = data.spellings.get(item, {name: data.supports[item]})
        # A row may hold several spellings; scaling them to its one vote keeps the sum in range.
        scale = max(1.0, sum(spellings.values()) / max(data.supports[item], 1))
        for spelling, rows in spellings.items():
            vote = int(rows / scale)
            for at, (written, folded) in enumerate(zip(spelling, name, strict=True), start):
                votes[at] += vote if written != folded else -vote
    letters = list(text)
    capitals = await at_least(party, np.take(votes, cased), 1, transactions + 2)
    for at in np.compress(capitals, cased):
        letters[at] = _capital(letters[at])
    return ["".join(letters[starts[i] : starts[i + 1]]) for i in range(len(names))]


def _capital(letter: str) -> str:
    capital = letter.upper()
    return capital if len(capital) == 1 else letter
