from fractions import Fraction
from itertools import product

import pytest

from ppdm_mpc.privacy.draws import implied
from tests import oracle
from tests.jobs import tables
from tests.privacy.jobs import catalogue, noisy, shoppers

METHODS = ["itemsets", "hcr-mine", "hcr-bins", "hcr-plus"]
ROWS = shoppers(20_000, 14, 2)
COUNTS = oracle.frequent(ROWS, 1, 5)
SITES = tables([ROWS[0::2], ROWS[1::2]])


def top(rules, method, seed=0, **options):
    options = {"catalogue": catalogue(14), "min_confidence": "0.8"} | options
    return noisy(SITES, seed, top_rules=rules, rule_method=method, **options)


def test_a_rule_implies_those_that_move_or_drop_its_right_side():
    x, y, z = 0, 1, 2
    assert set(implied(((x,), (y, z)))) == {
        ((x,), (y, z)),
        ((x, y), (z,)),
        ((x, z), (y,)),
        ((x,), (y,)),
        ((x,), (z,)),
    }


def test_the_planted_rule_comes_first_and_intervals_cover_the_confidence():
    covered = []
    for method, seed in product(METHODS, range(4)):
        outcome = top(4, method, seed)
        patterns, numbers = list(map(frozenset, oracle.patterns_in(outcome))), outcome.rules.numbers
        sides = zip(outcome.rules.antecedent, outcome.rules.consequent, strict=True)
        rules = [(patterns[left], patterns[right]) for left, right in sides]
        assert 1 <= len(set(rules)) == len(rules) <= 4
        assert rules[0] == ({"i0"}, {"i1"})
        ends = zip(rules, numbers["confidence_low"], numbers["confidence_high"], strict=True)
        covered += [low <= COUNTS[x | y] / COUNTS[x] <= high for (x, y), low, high in ends]
    assert sum(covered) >= 0.85 * len(covered)


def test_without_noise_rules_from_itemsets_are_those_of_the_highest_quality():
    def quality(rule):
        return COUNTS[rule[0] | rule[1]] - Fraction("0.8") * COUNTS[rule[0]]

    valid = oracle.rules({s: n for s, n in COUNTS.items() if n >= 100}, "0.8")
    found = oracle.rules_in(top(6, None, epsilon=10**7, min_count=100))
    assert sorted(map(quality, found)) == sorted(map(quality, valid))[-6:]


@pytest.mark.parametrize("method", METHODS)
def test_rules_keep_to_the_jobs_sides_length_and_threshold(method):
    options = {"consequent": ["i4"], "max_length": 3, "min_count": 200, "epsilon": 10**5}
    rules = oracle.rules_in(top(3, method, min_confidence="0.2", **options))
    assert rules
    for left, right in rules:
        assert right == {"i4"} and len(left) <= 2
        assert COUNTS[left | right] >= max(200, COUNTS[left] / 5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("items", [["i0"], ["i5", "i6"]])
def test_no_confident_rule_is_an_empty_result(method, items):
    assert not oracle.rules_in(top(5, method, catalogue=items))
