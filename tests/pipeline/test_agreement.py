"""Sites read their data the same way or stop, and show no row while they find out."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc.data.ranges import grid
from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.agreement import agree_on_data
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.joint_ranges import joint_quantiles
from ppdm_mpc.pipeline.name_match import name_notes
from ppdm_mpc.protocols.in_memory import run_in_memory
from tests import oracle
from tests.data.reading import rows_in, saved, table_of
from tests.shared_data import data_file
from tests.views import assert_same_view, leak_between

NOISY = {"release": "noisy", "epsilon": 1, "catalogue": ["a"]}
COALITIONS = [[COORDINATOR], [0, 1]]


def agreeing(tables, **options):
    job, holdings = Job.of(min_count=1, **options), [*map(Holding, tables), Holding()]
    return lambda party: agree_on_data(party, job, holdings[party.index])


def agree(*tables, **options):
    return run_in_memory(agreeing(tables, **options), len(tables))


def people(partition="horizontal", options=None, **columns):
    return table_of(pl.DataFrame(columns), partition, **(options or {}))


def test_an_ordinary_job_takes_one_round():
    program = agreeing([people(sex=["f"]), people(SEX=["m"]), table_of([])])

    async def rounds(party):
        before = party.rounds
        await program(party)
        return party.rounds - before

    assert run_in_memory(rounds, 3)[:3] == [1, 1, 1]


AGES = list(range(0, 90, 3))


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (lambda: table_of([["a"]]), "--layout"),
        (lambda: people(years=AGES), "'age' that site-2 lacks"),
        (lambda: people(age=AGES, options={"ranges": "age=30"}), "--ranges"),
        (lambda: people(age=AGES, options={"bins": 3}), "--bins"),
        (lambda: people(age=AGES, options={"exact_case": True}), "--exact-case"),
        (lambda: people(age=["young", "old"]), "numbers at site-1"),
    ],
)
def test_sites_that_read_differently_are_stopped(other, words):
    with pytest.raises(InputError, match=words):
        agree(people(age=AGES), other())


def test_a_small_site_follows_the_others_on_ranges_and_ids():
    large = people(age=AGES, patient_id=[f"p{age}" for age in AGES])
    small = people(years=[5, 5], patient_id=["q", "q"], options={"rename": {"years": "age"}})
    assert rows_in(agree(large, small)[1]) == [["age=(-inf,15]"]] * 2


def test_a_misspelt_column_is_an_error_although_sites_hold_different_ones():
    def sites(where):
        options = {"id": "id", "where": where}
        return people("vertical", options, id=[1], sex=["f"]), people("vertical", options, id=[1])

    assert len(agree(*sites("sex = m"), partition="vertical")[0]) == 0
    with pytest.raises(InputError, match="'sx', which no site has"):
        agree(*sites("sx = m"), partition="vertical")


def test_utilities_come_in_one_unit():
    tables = [table_of([["a"]], profits={"a": price}) for price in ("2", "0.25")]
    found = agree(*tables, min_utility=1)
    assert [data.decimals for data in found] == [2, 2, 2]
    assert [data.utilities.tolist() for data in found[:2]] == [[200], [25]]


def test_a_star_gives_each_site_its_key():
    facts, towns = people("star", to=["X"], late=["y"]), people("star", code=["x"], size=["s"])
    found = agree(facts, towns, partition="star", key="to=code")
    assert (found[0].keys.rows(), found[1].ids.to_list()) == ([("x",)], ["x"])


def test_remarks_reach_the_operator_once():
    told = []
    holdings = [Holding(table_of([["A"], ["a"]]), tell_operator=told.append)] * 2 + [Holding()]
    run_in_memory(lambda party: agree_on_data(party, Job.of(min_count=1), holdings[party.index]), 2)
    assert len(told) == 1


def test_split_adult_has_the_ranges_of_the_whole():
    adult = pl.read_csv(data_file("adult.csv.gz")).sort("age")
    found = agree(table_of(adult[:5]), table_of(adult[5:9000]), table_of(adult[9000:]))
    assert [row for data in found for row in rows_in(data)] == rows_in(
        table_of(adult).transactions()
    )


@settings(max_examples=15)
@given(st.lists(st.lists(st.floats(-1e17, 1e17)), min_size=2, max_size=3), st.integers(2, 6))
def test_joint_quantiles_are_the_pooled_ones_rounded_up_to_the_grid(sites, bins):
    sites = [[*sites[0], 1.0], *sites[1:]]
    values, pooled = [*map(np.sort, sites), np.zeros(0)], np.sort(np.concatenate(sites))
    found = run_in_memory(lambda p: joint_quantiles(p, [values[p.index]], bins), len(sites))
    exact = [pooled[-(-k * len(pooled) // bins) - 1] for k in range(1, bins)]
    assert grid()[found[-1][0]].tolist() == [grid()[grid() >= value][0] for value in exact]


@pytest.mark.parametrize("coalition", COALITIONS)
def test_quantiles_show_nothing_but_the_edges(coalition):
    def world(last):
        values = [np.array([1.0, 5]), np.array([5.0]), np.array(last), np.zeros(0)]
        return lambda party: joint_quantiles(party, [values[party.index]], 2)

    assert_same_view(world([5.0]), world([-7.0, 2, 900, 1e6]), sites=3, coalition=coalition)


def test_a_noisy_job_shows_nothing_of_the_rows():
    def world(last, **options):
        return agreeing([people(age=[4]), people(age=[2]), last], **options)

    one, other = people(age=[3]), people(age=["2024-01-31"])
    everyone_else = {"sites": 3, "coalition": [0, 1, COORDINATOR]}
    assert leak_between(world(one), world(other), **everyone_else)
    for last in (other, people(age=AGES), table_of([["a"]]), table_of([])):
        assert_same_view(world(one, **NOISY), world(last, **NOISY), **everyone_else)


def matching(sites, threshold):
    rows = [oracle.baskets(site) for site in sites.split("|")]
    frequent = oracle.frequent([row for site in rows for row in site], threshold, 1)
    names = sorted(name for (name,) in frequent)
    data = agree(*map(table_of, rows))
    return lambda party: name_notes(party, data[party.index], names, threshold)


@pytest.mark.parametrize(
    ("sites", "threshold", "apart"),
    [
        ("abc x5 | abc x5 | xyz x5", 4, "at least one site"),
        ("abc x5, d x3 | abc x5, d | xyz x5", 4, "site-3"),
        ("abc x5 | abc x5 | xyz x5", 8, "site-3"),
        ("abcdefghijklm x5 | anopqrstuvwxy x5", 4, "at least one site"),
        ("abc x5 | abd x5", 4, None),
        ("abc x5 | abc x5 | a", 4, None),
        ("abc x5 | abc x5 | ", 4, None),
        ("abc x5 | ", 4, None),
        ("abc x5 | | ", 4, None),
        ("abc x5 | xyz x5 | ", 4, "site-1 and site-2"),
        ("ab | bc | cd", 1, None),
    ],
)
def test_a_site_whose_names_match_almost_none_is_named(sites, threshold, apart):
    notes = run_in_memory(matching(sites, threshold), sites.count("|") + 1)[-1]
    assert [f"names of {apart} seem" in note for note in notes] == ([True] if apart else [])


@pytest.mark.parametrize("coalition", COALITIONS)
def test_the_name_test_does_not_show_which_names_a_site_holds(coalition):
    one, other = (matching(f"abc x5 | abc x5 | {last}", 4) for last in ("abc x9", "aq"))
    assert_same_view(one, other, sites=3, coalition=coalition)


def test_a_file_with_only_the_others_header_has_no_rows(tmp_path):
    bare = table_of(saved(tmp_path, "Sex,smoker\n"))
    assert rows_in(agree(people(sex=["f"], smoker=["no"]), bare)[1]) == []
    with pytest.raises(InputError, match="--layout"):
        agree(people(age=AGES), bare)


def test_a_one_hot_header_is_never_a_basket_of_every_item(tmp_path):
    hot, file = people(tea=[1, 0], jam=[1, 1]), saved(tmp_path, "tea,jam\n")
    with pytest.raises(InputError, match="column names or a basket"):
        agree(hot, table_of(file))
    assert rows_in(agree(hot, table_of(file, layout="onehot"))[1]) == []
    assert rows_in(agree(hot, table_of(file, layout="baskets"))[1]) == [["jam", "tea"]]
    assert rows_in(agree(table_of([["tea"]]), table_of(file))[1]) == [["jam", "tea"]]
