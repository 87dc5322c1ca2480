"""The summary says when an option's items had no part in the result."""

import pytest

from ppdm_mpc.results.summary import notes
from tests.results.made import mined


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"require": ["A", "zz"]}, "--require names 1 item that the job did not find"),
        ({"consequent": "zz"}, "such as 'zz'"),
        ({"exclude": "a,b"}, "Repeat the option"),
        ({"taxonomy": {"letters": ["x", "y"]}}, "No group"),
    ],
)
def test_an_item_that_played_no_part_is_named(options, words):
    assert any(words in note for note in notes(mined("ab x2, a", **options)))


def test_items_that_were_found_need_no_note():
    assert notes(mined("ab x2, a", require="A", exclude="c, d", taxonomy={"a": "b"})) == []
