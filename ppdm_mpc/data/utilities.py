"""What each entry is worth, as exact whole numbers of the smallest unit of money."""

from collections.abc import Callable

import numpy as np

from ppdm_mpc.arrays import Counts, Flags
from ppdm_mpc.data.cells import Numbers, numbers, tidy
from ppdm_mpc.data.content import Baskets, Sheet, fault
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.entries import Entries
from ppdm_mpc.data.measures import exact_units, numbers_in, times
from ppdm_mpc.data.vocabulary import Vocabulary, looked_up

_NEGATIVE = "A utility is negative. Drop such rows with the row filter, --where."


def quantities_in(sheet: Sheet, column: str, dataset: Dataset) -> Numbers:
    """Each row's quantity. A missing one is never a purchase."""
    quantities = np.nan_to_num(numbers_in(sheet, column, dataset))
    why = f"A quantity cannot be negative. Drop returns with the row filter --where '{column} > 0'."
    sheet.refuse(column, quantities < 0, why, _NEGATIVE)
    return quantities


def worth(
    content: Sheet | Baskets,
    price: str | None,
    entries: Entries,
    vocabulary: Vocabulary,
    dataset: Dataset,
) -> tuple[Counts, int]:
    """Each entry's utility, and the number of decimals."""
    counted = vocabulary.item_of[entries.labels.codes] >= 0

    def refuse(wrong: Flags, why: Callable[[str], str], public: str) -> None:
        if (wrong := wrong & counted).any():
            entry = int(wrong.argmax())
            item = vocabulary.spelled[int(entries.labels.codes[entry])]
            place = content.places.of(entries.sources()[0][entry])
            raise fault(f"{place}: {why(repr(item[:80]))}", public)

    if price and isinstance(content, Sheet):
        prices = numbers_in(content, price, dataset)[entries.sources()[0]]
        remedy = f"Drop such rows with the row filter --where '{price} >= 0'."
    elif dataset.profits:
        local = looked_up(tidy(entries.labels.values), dataset.profits, dataset)
        listed = local.fill_null(looked_up(vocabulary.spelled, dataset.profits, dataset))
        prices = numbers(listed, dataset.decimal_comma)[entries.labels.codes]
        remedy = "Mend --profits, or drop the item with --ignore or the row filter, --where."
    elif isinstance(content, Baskets) and content.utilities is not None:
        prices = numbers(content.utilities.values)[content.utilities.codes]
        remedy = "Drop the item with --ignore; a long table has the row filter, --where."
    elif entries.quantities is not None:
        prices, remedy = np.ones(len(counted)), ""
    else:
        public = (
            "A utility job needs to know what items are worth: give --quantity with --price or "
            "--profits, or an SPMF utility file."
        )
        raise fault(f"{content.places.name}: {public}", public)
    refuse(np.isnan(prices), lambda item: f"{item} has no price. {remedy}", "A price is missing.")
    refuse(prices < 0, lambda item: f"the utility of {item} is negative. {remedy}", _NEGATIVE)
    units, decimals = exact_units(np.where(counted, prices, 0), f"Prices in {content.places.name}")
    if entries.quantities is None:
        return times(units, 1), decimals
    amounts, more = exact_units(entries.quantities, f"Quantities in {content.places.name}")
    return times(units, amounts), decimals + more
