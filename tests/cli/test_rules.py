import polars as pl
import pytest
from click.testing import CliRunner

from ppdm_mpc.cli import main
from tests.results.made import as_patterns, mined


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return mined("abc x2, ab, a", 2, min_confidence=1).save(tmp_path_factory.mktemp("result"))


def rules(*arguments):
    return CliRunner().invoke(main, ["rules", *map(str, arguments)])


def test_a_lower_confidence_needs_no_new_job(saved):
    assert rules(saved).output.endswith("\n6 rules.\n")
    assert rules(saved, "--min-confidence", "50%").output.endswith("\n12 rules.\n")


def test_rules_are_filtered_ranked_and_measured(saved):
    options = "--consequent b --where lift>1 --sort cosine --top 1 --measures jaccard"
    header, row, _ = rules(saved, *options.split()).output.splitlines()
    rule = dict(zip(header.split(), row.split(), strict=True))
    assert [rule[k] for k in ("antecedent", "lift", "jaccard")] == ["c", "1.333", "0.6667"]


def test_files_hold_every_rule(saved, tmp_path):
    rules(saved, "--out", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (saved / "rules.csv").read_bytes()
    rules(saved, "--min-confidence", 0.5, "--out", tmp_path / "all.parquet")
    assert pl.read_parquet(tmp_path / "all.parquet").height == 12


def test_itemsets_and_recommendations(saved):
    assert rules(saved, "--itemsets", "closed").output.endswith("\n3 itemsets.\n")
    answer = rules(saved, "--basket", "b", "--basket", "cc")
    assert answer.stdout.splitlines()[1].split()[:2] == ["b", "a"]
    assert "'cc' is not among the result's items. Did you mean 'c'?" in answer.stderr


def test_names_cannot_steer_the_terminal(tmp_path):
    as_patterns(mined([["a\x1b[2J", "b\nc"]], min_confidence=1)).save(tmp_path)
    assert rules(tmp_path).output.splitlines()[1].split() == [r"b\nc", r"a\x1b[2J"]


def test_mistakes_are_named_and_the_result_is_kept(saved, tmp_path):
    for arguments, message in (
        ([tmp_path], "holds no result"),
        ([saved, "--out", saved / "itemsets.csv"], "part of the saved result"),
        ([saved, "--out", tmp_path / "rules.xlsx"], ".csv or .parquet"),
        ([saved, "--itemsets", "all", "--cover"], "--cover is for rules"),
    ):
        answer = rules(*arguments)
        assert (answer.exit_code, message in answer.stderr) == (2, True), answer.output
    assert not list(tmp_path.iterdir())
