"""A job's other options mean on a join what they mean on the same rows pooled."""

import numpy as np
import pytest

from tests import jobs, oracle
from tests.vertical import joins, stars

FRAMES, KEYS = stars.random_star(np.random.default_rng(1), 120)
ROWS = [items for items, _ in stars.joined(FRAMES, KEYS)]
SITES = [
    {id_: [item for item in row if row[item] == site] for id_, row in enumerate(ROWS)}
    | {1000 + site: ["stray"]}
    for site in range(3)
]


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 15},
        {"min_count": 20, "require": ["x=v"], "exclude": ["f=u"]},
        {"min_count": 20, "consequent": ["p=u"], "min_confidence": "0.6", "release": "patterns"},
        {"min_count": 20, "negative": True, "min_confidence": "0.7"},
        {"min_support": "30%", "item_supports": {"q=v": "5%"}},
        {"min_count": 30, "taxonomy": [["x=v", "odd"], ["y=v", "odd"]]},
        {"min_count": 10, "catalogue": ["F=u", "p=v", "y=u", "absent"], "max_length": 2},
    ],
    ids=" ".join,
)
def test_vertical_and_star_jobs_give_what_a_horizontal_job_gives(options):
    def told(outcome):
        counts = [np.sort(layer.numbers.get("count", [])).tolist() for layer in outcome.layers]
        return oracle.found(outcome), counts, outcome.rules and oracle.rules_in(outcome)

    pooled = told(jobs.mine([list(map(list, ROWS[half::2])) for half in (0, 1)], **options))
    assert pooled[0]
    assert told(joins.mine(SITES, **options)) == pooled
    assert told(stars.mine(FRAMES, KEYS, **options)) == pooled


def test_a_negative_rule_opens_no_count_that_too_few_keys_stand_behind():
    facts = stars.frame("k f", ["au"] * 5 + ["bu", "cu"] * 20 + ["av", "dv"] * 10)
    frames = [facts, stars.frame("k p", ["ax", "by", "cy", "dx"])]

    def opened(minimum):
        options = {"min_count": 10, "negative": True, "min_confidence": "0.75"}
        pairs = stars.mine(frames, ["k"], [minimum], **options).layers[1]
        return pairs.numbers["count"][~pairs.reported].tolist()

    assert 5 in opened(1)  # f=u with p=x, which is key a alone
    assert opened(2) == []
