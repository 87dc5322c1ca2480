from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.job import Job


@pytest.mark.parametrize(
    "support", [0.07, "0.07", "7%", " 7 % ", "7e-2", "7/100", np.float32(0.07)]
)
def test_a_threshold_is_read_as_it_is_written(support):
    assert Job.of(min_support=support).threshold(100) == 7


@pytest.mark.parametrize("support", [0, -1, float("nan"), "inf", 5, "1e999", "0,5", True, "1/0"])
def test_an_impossible_support_is_refused(support):
    with pytest.raises(InputError, match="--min-support"):
        Job.of(min_support=support)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 5}, r"write 5%.*--min-count 5"),
        ({"min_count": 2.5}, "whole number"),
        ({"min_suport": 0.1}, "Did you mean min_support"),
        ({}, "Give a threshold"),
        ({"min_count": 1, "min_support": 0.1}, "not both"),
        ({"min_count": 1, "epsilon": 1}, "Add --release noisy"),
        ({"min_count": 1, "catalogue": "no such file"}, "No such file"),
        ({"min_count": 1, "protocol": "plain"}, "choose from masking, paillier, ot"),
    ],
)
def test_a_wrong_option_gets_its_remedy(options, message):
    with pytest.raises(InputError, match=message):
        Job.of(**options)


@pytest.mark.parametrize(
    "text",
    [
        "item,support\ntea,1%\njam,0.5\n",
        "\ufeff\r\nItem;Support\r\n tea ;1%\r\n;\r\njam;0.5",
        "Minimum supports,\n\nitem,support\ntea,1%\njam,0.5\n",
        "tea\t1%\njam\t0.5\n",
    ],
)
def test_item_supports_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "supports.csv").write_text(text)
    job = Job.of(min_count=1, item_supports=tmp_path / "supports.csv")
    assert job.item_supports == (("jam", Fraction(1, 2)), ("tea", Fraction(1, 100)))


@pytest.mark.parametrize(
    "head", ["item,group\n", "Our range,\nProduct,Aisle\n", "child;parent\n", ""]
)
def test_a_taxonomy_loses_no_row_with_or_without_a_header(tmp_path, head):
    body = "tea,drinks\nmilk,drinks\n".replace(",", ";" if ";" in head else ",")
    (tmp_path / "groups.csv").write_text(head + body)
    pairs = Job.of(min_count=1, taxonomy=tmp_path / "groups.csv").taxonomy
    assert {("milk", "drinks"), ("tea", "drinks")} <= set(pairs)


def test_a_job_survives_the_wire_and_is_checked_on_arrival():
    job = Job.of(
        min_support="1e-25", min_confidence="2/3", require="tea", taxonomy={"tea": "drinks"}
    )
    assert decode(encode(job), Job) == job
    with pytest.raises(PeerError):
        decode(encode({"min_count": 0}), Job)


@given(st.binary(max_size=60))
def test_stray_bytes_are_a_peer_error(payload):
    with pytest.raises(PeerError):
        decode(payload, dict[str, Job] if payload[:1] != b"\x80" else Job)


@given(st.integers(1, 60_000_000), st.integers(0, 2**26 - 60_000_000))
def test_a_computed_share_asks_for_the_rows_it_was_computed_from(count, more):
    assert Job.of(min_support=count / (count + more)).threshold(count + more) == count


def test_lists_of_items_may_be_series_and_frames():
    job = Job.of(
        min_count=1,
        taxonomy=pd.Series({"tea": "drink", "jam": None}),
        item_supports=pd.Series({"tea": 7 / 60}),
        catalogue=pd.DataFrame({"item": ["tea", "jam"]}),
        exclude=pl.DataFrame({"code": [7.0, 7.5]}),
    )
    assert job.taxonomy == (("tea", "drink"),)
    assert job.item_supports == (("tea", Fraction(7, 60)),)
    assert (job.catalogue, job.exclude) == (("jam", "tea"), ("7", "7.5"))


@pytest.mark.parametrize(
    "options", [{"taxonomy": ["tea", "drink"]}, {"require": pd.DataFrame({"a": [1], "b": [2]})}]
)
def test_a_list_of_the_wrong_shape_is_refused(options):
    with pytest.raises(InputError, match="give"):
        Job.of(min_count=1, **options)


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 70_000)))
def test_an_array_comes_back_with_its_values_and_its_type(values):
    array = decode(encode(np.array(values, np.int64)), np.ndarray)
    assert (array.tolist(), array.dtype) == (values, np.int64)
