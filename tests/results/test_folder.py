import csv
import json
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

import ppdm_mpc as ppdm
from ppdm_mpc.output import check_folder
from ppdm_mpc.results import export, query
from tests import jobs
from tests.results.made import as_patterns, mined, noisy, result_of

HOSTILE = ["a,b", "c|d", 'e"f', "=1+1", "<script>", "x\ny\x1b[2J", "café \\"]


def rows_of(file):
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def test_a_folder_holds_the_tables_the_run_and_the_report(tmp_path):
    mined("ab x3, a, c", 3, min_confidence=0.8).save(tmp_path)
    assert (tmp_path / "itemsets.csv").read_text().splitlines() == [
        "items,count,support",
        '"[""a""]",4,0.8',
        '"[""b""]",3,0.6',
        '"[""a"", ""b""]",3,0.6',
    ]
    assert (tmp_path / "rules.csv").read_text().splitlines() == [
        "antecedent,consequent,count,support,confidence,lift,leverage,conviction",
        '"[""b""]","[""a""]",3,0.6,1.0,1.25,0.12,inf',
    ]
    run = json.loads((tmp_path / "run.json").read_text())
    assert [run[k] for k in ("transactions", "seconds", "bytes_sent", "rounds")] == [
        5,
        0.75,
        3000,
        14,
    ]
    assert (run["job"]["min_confidence"], run["learned"]["The analyst"]) == (0.8, ["The result."])
    assert "What 2 sites found" in (tmp_path / "report.html").read_text("utf-8")


def test_an_empty_result_keeps_its_headers(tmp_path):
    mined("a, b", 2, min_confidence=0.5).save(tmp_path)
    assert (tmp_path / "itemsets.csv").read_text() == "items,count,support\n"
    assert (tmp_path / "rules.csv").read_text().startswith("antecedent,consequent,count,")
    assert ppdm.load(tmp_path).itemsets.is_empty()


def test_hostile_names_survive_and_stay_text(tmp_path):
    result = mined([HOSTILE[:4], HOSTILE[3:]], min_confidence=0.5)
    result.save(tmp_path)
    cells = [row["items"] for row in rows_of(tmp_path / "itemsets.csv")]
    assert [json.loads(cell) for cell in cells] == result.itemsets["items"].to_list()
    assert {cell[0] for cell in cells} == {"["}
    left = [json.loads(row["antecedent"]) for row in rows_of(tmp_path / "rules.csv")]
    assert left == result.rules()["antecedent"].to_list()
    assert ppdm.load(tmp_path).rules(0.1).equals(result.rules(0.1))
    assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()


def test_the_summary_cannot_steer_a_terminal():
    result = mined("ab", min_confidence=0.5)
    text = ppdm.Result(replace(result.outcome, notes=["\x1b[2J"]), result.record).summary()
    assert "\x1b" not in text
    for fact in ("3 frequent itemsets in 1 transaction", "3.0 kB sent, 14 rounds", "The analyst"):
        assert fact in text


def test_the_files_do_not_depend_on_the_order_of_tested_rules_or_on_batches(tmp_path, monkeypatch):
    result = as_patterns(mined("abcd x2, ab, a", min_confidence=0.5))
    result.save(tmp_path / "one")
    rules = result.outcome.rules
    turned = replace(rules, antecedent=rules.antecedent[::-1], consequent=rules.consequent[::-1])
    monkeypatch.setattr(export, "_ROWS_AT_ONCE", 4)
    ppdm.Result(replace(result.outcome, rules=turned), result.record).save(tmp_path / "two")
    for name, header in (("itemsets.csv", b"items\n"), ("rules.csv", b"antecedent,consequent\n")):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
        assert (tmp_path / "one" / name).read_bytes().startswith(header)


def test_the_files_do_not_depend_on_the_order_of_rows_or_sites(tmp_path):
    for name, sites in (("one", "abc x2, dc | ba, a, cd"), ("two", "a, dc | cba | cd, ab, bca")):
        outcome = jobs.mine(sites, min_count=2)
        result_of(outcome, min_confidence=0.5).save(tmp_path / name)
    for name in ("itemsets.csv", "rules.csv"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    assert len(rows_of(tmp_path / "one" / "rules.csv")) == 14


def test_noisy_files_show_the_intervals(tmp_path):
    noisy({"a": 45, "b": 90, "ab": 30}, 100, min_confidence=0.5).save(tmp_path)
    assert rows_of(tmp_path / "itemsets.csv")[0]["count_high"] == "50"
    (rule,) = rows_of(tmp_path / "rules.csv")
    assert (rule["confidence_low"], rule["confidence_high"]) == ("0.5", "0.875")


def test_a_new_result_leaves_nothing_of_the_one_it_replaces(tmp_path):
    mined("ab", min_confidence=0.5).save(tmp_path)
    check_folder(tmp_path, "result")
    mined("c").save(tmp_path)
    assert not (tmp_path / "rules.csv").exists()
    assert ppdm.load(tmp_path).itemsets["items"].to_list() == [["c"]]


def test_too_many_rules_do_not_cost_the_itemsets(tmp_path):
    result = mined("abcdefghijklmno", min_confidence=0.5)
    assert query.MOST_RULES < 3**15 - 2**16
    with pytest.raises(ppdm.LimitError, match=r"more than 10,000,000 rules.*itemsets are saved"):
        result.save(tmp_path)
    assert "more than 10,000,000 rules" in result.summary()
    assert not (tmp_path / "rules.csv").exists()
    assert ppdm.load(tmp_path).rules(max_length=2).height == 15 * 14


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.replace(b"result 1", b"result 2", 1), "another version"),
        (lambda stored: stored[:-1], "damaged"),
        (lambda stored: stored.replace(b"north", b"nurth"), "damaged"),
        (lambda stored: b"", "damaged"),
    ],
)
def test_a_changed_outcome_is_refused(tmp_path, change, message):
    file = mined("ab").save(tmp_path) / "outcome.bin"
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(ppdm.InputError, match=message):
        ppdm.load(tmp_path)


def test_a_folder_without_a_result_is_refused(tmp_path):
    with pytest.raises(ppdm.InputError, match="holds no result"):
        ppdm.load(tmp_path)


def test_parquet_holds_the_frames(tmp_path):
    result = mined("abc x2, ab, a", min_confidence=0.5)
    result.to_parquet(tmp_path)
    assert pl.read_parquet(tmp_path / "itemsets.parquet").equals(result.itemsets)
    assert pl.read_parquet(tmp_path / "rules.parquet").equals(result.rules())


def test_saving_itemsets_imports_nothing_heavy(tmp_path):
    mined("ab").save(tmp_path)
    script = (
        "import sys, ppdm_mpc; ppdm_mpc.load(sys.argv[1]).save(sys.argv[1]);"
        "print({'numba', 'plotly', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"set()"
