import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ppdm_mpc as ppdm
from tests.utility.plain import brute_force

pytestmark = pytest.mark.usefixtures("no_page")

PROFITS = {"a": 5, "b": 2, "c": 1, "d": 3}


def hidden(folder, baskets, sensitive, **options):
    lines = [f"{n},{item},{q}\n" for n, basket in enumerate(baskets) for item, q in basket.items()]
    (folder / "d.csv").write_text("id,item,n\n" + "".join(lines))
    columns = {"id": "id", "item": "item", "quantity": "n", "profits": PROFITS}
    effects = ppdm.hide(folder / "d.csv", sensitive, folder / "out", **columns, **options)
    copy = [{} for _ in baskets]
    for n, item, quantity in list(csv.reader(effects.copy.read_text().splitlines()))[1:]:
        copy[int(n)][item] = int(quantity)
    return copy, effects


def valuable(baskets, least):
    worth = brute_force([{item: q * PROFITS[item] for item, q in b.items()} for b in baskets])
    return {itemset for itemset, (_, utility) in worth.items() if utility >= least}


@pytest.mark.parametrize("method", ["border", "hhuif", "msicf"])
@settings(max_examples=15)
@given(data=st.data(), least=st.sampled_from([20, 45, 1]))
def test_no_valuable_itemset_is_left_and_quantities_only_fall(tmp_path, method, data, least):
    basket = st.dictionaries(st.sampled_from("abcd"), st.integers(1, 9), min_size=1)
    baskets = data.draw(st.lists(basket, min_size=3, max_size=8))
    itemsets = sorted(map(sorted, valuable(baskets, 1)))
    sensitive = data.draw(st.lists(st.sampled_from(itemsets), min_size=1, max_size=4))
    copy, effects = hidden(tmp_path, baskets, sensitive, method=method, min_utility=least)

    old, new = valuable(baskets, least), valuable(copy, least)
    secret = set(map(frozenset, sensitive))
    assert not new & secret
    assert (effects.lost, effects.ghosts) == (len(old - new - secret), 0)
    pairs = [(q, c.get(i, 0)) for b, c in zip(baskets, copy, strict=True) for i, q in b.items()]
    assert all(now <= was for was, now in pairs)
    assert effects.entries_changed == sum(now < was for was, now in pairs)


@pytest.mark.parametrize(
    ("method", "basket", "lost"),
    [("hhuif", {"a": 3, "b": 3}, 1), ("border", {"a": 4, "b": 1}, 0)],
)
def test_hhuif_lowers_the_most_valuable_item_and_border_the_spare(tmp_path, method, basket, lost):
    copy, effects = hidden(
        tmp_path, [{"a": 4, "b": 3}, {"a": 1}], [["a", "b"]], method=method, min_utility=23
    )
    assert (copy[0], effects.lost) == (basket, lost)


def test_msicf_lowers_the_item_that_the_itemsets_share(tmp_path):
    sensitive = [["a", "b"], ["b", "d"]]
    copy, _ = hidden(
        tmp_path, [{"a": 3, "b": 4, "d": 5}], sensitive, method="msicf", min_utility=20
    )
    assert copy == [{"a": 3, "b": 2, "d": 5}]
