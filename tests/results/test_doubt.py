from ppdm_mpc.results.headlines import headlines
from ppdm_mpc.results.summary import notes
from tests.results.made import noisy

# Each count is good to 5 rows, so a -> b is sure, and c -> d, of far higher lift, may be nothing.
COUNTS = {"a": 300, "b": 600, "ab": 270, "c": 8, "d": 20, "cd": 5}


def test_rules_that_noise_may_have_made_are_counted_in_a_note():
    (note,) = notes(noisy(COUNTS, 1000, min_confidence=0.6))
    assert "made 1 of 2 rules" in note
    assert not notes(noisy(COUNTS, 1000, min_confidence=0.8))


def test_a_link_that_may_be_noise_makes_no_headline():
    result = noisy(COUNTS, 1000, min_confidence=0.6)
    found = headlines(result.job, result.itemsets, result.rules())
    (link,) = (headline for headline in found if headline.title == "A strong link")
    assert ["a"] in link.sentence
    assert not any(["c"] in headline.sentence for headline in found)
