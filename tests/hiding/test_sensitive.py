import polars as pl
import pytest

from ppdm_mpc import InputError
from ppdm_mpc.hiding.sensitive import Sensitive, read_sensitive

ITEMSETS = [Sensitive((), ("a,b", 'e"f')), Sensitive((), ("tea",))]
ONE, TWO = r'"[""a,b"", ""e\""f""]"', '"[""tea""]"'


def listed(folder, text):
    (folder / "s.csv").write_bytes(text.encode())
    return read_sensitive(folder / "s.csv")


@pytest.mark.parametrize(
    "text",
    [
        f"items,count,support\n{ONE},3,0.5\n{TWO},4,0.6\n",
        f"{ONE},3,0.5\n{TWO},4,0.6",
        f"\ufeffTo hide;;\r\n;;\r\nCount; ITEMS ;Support\r\n3;{ONE};0,5\r\n;;\r\n4;{TWO};0,6\r\n",
        f"sep=;\nitems;count\n{ONE};3\nitems;count\n{TWO};4\n{TWO};4\n",
        f"\titems\twhy\n0\t{ONE}\t[sic]\n1\t{TWO}\t\n",
        '["e\\"f", " a,b"]\n\n["tea"]\n',
    ],
)
def test_a_list_as_people_save_it_gives_the_same_itemsets(tmp_path, text):
    assert listed(tmp_path, text) == ITEMSETS


@pytest.mark.parametrize(
    "text",
    [
        f"antecedent,consequent,count\n{ONE},{TWO},3\n",
        f"Consequent;Antecedent;negated\n{TWO};{ONE};FALSE\n",
        f"{ONE},{TWO},3,0.5\n",
    ],
)
def test_two_lists_in_a_row_are_a_rule(tmp_path, text):
    assert listed(tmp_path, text) == [Sensitive(("a,b", 'e"f'), ("tea",))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("items,count\n", "names no pattern"),
        (f"milk,tea\n{TWO}\n", "row 1 holds no itemset"),
        (f"items\n{TWO}\nmilk\n", "row 3 holds no itemset"),
        (f"items\n{TWO}\n[\u201cmilk\u201d]\n", "row 3 holds no itemset"),
        (f"antecedent,consequent\n{TWO},\n", "row 2 holds no itemset"),
        (f"{TWO},[milk],3\n", "row 1 holds no itemset"),
        ("[" * 100_000, "row 1 holds no itemset"),
        (f"antecedent,consequent,negated\n{ONE},{TWO},TRUE\n", "negative rule"),
        (f"{ONE},{TWO},true,3\n", "negative rule"),
    ],
    ids=range(9),
)
def test_a_row_that_cannot_be_read_is_never_skipped(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        listed(tmp_path, text)


def test_frames_and_lists_serve_too():
    lists = [["a,b", 'e"f'], ["tea"]]
    assert read_sensitive(pl.DataFrame({"items": lists, "count": [3, 4]})) == ITEMSETS
    assert read_sensitive(map(frozenset, lists)) == ITEMSETS
    with pytest.raises(InputError, match="no itemset or rule"):
        read_sensitive(["milk", "tea"])
