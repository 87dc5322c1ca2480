"""Each default against the inference that it stops, and the rules that an operator can add."""

import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.errors import RefusedError
from ppdm_site import approvals
from ppdm_site.audit import entries
from tests.consortium.members import Members
from tests.site.guarded import PEOPLE, Guarded

NOISY = {"release": "noisy", "catalogue": ["tea", "jam"], "min_count": 50}
PATTERNS = {"release": "patterns"}
BASKETS = 'layout = "baskets"\nseparator = ","\nheader = false\nskip_rows = 0\n'
TABLE = 'layout = "table"\nseparator = ","\nheader = true\nskip_rows = 0\n'
SALES = "order,product,qty,price,hiv\n" + "".join(
    f"{n // 3},thing{n % 7},{1 + n % 2},2,{n % 2}\n" for n in range(600)
)


@pytest.fixture
def site(tmp_path):
    return Guarded(tmp_path)


def refused(site, words, **options):
    """The refusal names the rule, is logged, and holds none of the site's counts or items."""
    verdict = site.review(**options)
    assert (verdict.site, verdict.state, verdict.exit_code) == ("a", "refused", 3), verdict
    assert words in verdict.reason
    *_, logged = entries(site.state)
    assert logged.event == "refused"
    assert verdict.reason in logged.text
    assert not any(private in verdict.reason for private in ("137", "secret", str(site.folder)))


def test_an_ordinary_job_needs_no_approval_and_gets_the_sites_conditions(site):
    admitted = site.run(min_count=10)
    assert (admitted.job.protocol, admitted.job.release) == ("masking", "counts")
    assert (admitted.holding.table.rows, admitted.holding.min_count) == (137, 10)


@pytest.mark.parametrize("threshold", [1, 9])
def test_a_low_threshold_cannot_publish_rows(site, threshold):
    refused(site, "rule min_count", min_count=threshold)


def test_nor_can_a_low_share_once_the_rows_are_known(site):
    holding = site.run(min_support="0.1%").holding
    with pytest.raises(RefusedError, match="rule min_count"):
        holding.check_threshold(1)
    assert list(entries(site.state))[-1].event == "refused"


def test_a_small_site_takes_no_part(tmp_path):
    site = Guarded(tmp_path, content="tea,jam\n" * 99)
    refused(site, "rule min_rows", min_count=10)
    assert "99" not in site.review(min_count=10).reason
    site.file.write_text("tea,jam\n" * 100)
    assert site.review(min_count=10).state == "accepted"


def test_two_runs_cannot_differ_by_one_site(site):
    without_c = site.members.sign(sites="ab", min_count=10)
    assert "rule all_sites" in site.gate.review(without_c, publishers="abc").reason
    site.run(min_count=10)
    verdict = site.gate.review(without_c, publishers="ab")  # the coordinator hides c
    assert (verdict.state, "rule same_sites" in verdict.reason) == ("pending", True)
    with pytest.raises(RefusedError, match="needs approval"):
        site.gate.admit(without_c, Choice("masking", "counts"), 1)


def test_two_runs_cannot_differ_by_one_person_even_across_a_restart(site):
    site.run(min_count=10)
    site.file.write_text(site.file.read_text() + "tea,newcomer\n")
    site.restart()
    signed = site.members.sign(min_count=10)
    assert "rule same_data" in site.gate.review(signed).reason
    approvals.approve(site.state, site.id(signed))
    assert site.admit(signed).holding.table.rows == 138
    assert site.review(min_count=20).state == "accepted"


def test_a_changed_roster_needs_approval(site):
    site.run(min_count=10)
    site.members.add("newcomer", "analyst")
    site.restart()
    assert "rule same_roster" in site.review(min_count=10).reason


@pytest.mark.parametrize(
    "options",
    [
        {"data": {"ranges": "age=50,51"}},
        {"data": {"where": "age = 50"}},
        {"data": {"rename": {"town0": "town1"}}},
        {"taxonomy": [("town=town0", "group")]},
    ],
)
def test_a_job_cannot_cut_the_data_to_fit_one_person(tmp_path, options):
    site = Guarded(tmp_path, content=PEOPLE)
    verdict = site.review(min_count=10, **options)
    assert (verdict.state, "rule published_data" in verdict.reason) == ("pending", True)


@pytest.mark.parametrize("option", [{"exclude": "thing1"}, {"catalogue": ["thing1", "thing2"]}])
def test_two_utility_jobs_cannot_differ_by_the_worth_of_one_rare_item(tmp_path, option):
    site = Guarded(tmp_path, 'price = "price"', SALES)
    assert "rule published_data" in site.review(min_utility=10, **option).reason
    assert site.review(min_count=10, **option).state == "accepted"


def test_the_verdict_on_an_unapproved_filter_does_not_depend_on_the_rows(tmp_path):
    site = Guarded(tmp_path, content=PEOPLE)
    signed = [site.members.sign(min_count=10, data={"where": f"age > {n}"}) for n in (0, 60, 99)]
    assert len({site.gate.review(each, dry_run=True) for each in signed}) == 1
    assert approvals.waiting(site.state) == []


def test_an_approved_filter_adds_to_the_operators_own(tmp_path):
    site = Guarded(tmp_path, 'where = "age >= 22"\nmin_rows = 1', PEOPLE)
    signed = site.members.sign(min_count=10, data={"where": "age < 24"})
    site.gate.review(signed)
    approvals.approve(site.state, site.id(signed))
    assert site.admit(signed).holding.table.rows == sum(n % 50 in (2, 3) for n in range(137))


@pytest.mark.parametrize("data", [{"query": "SELECT * FROM staff"}, {"sheet": "Salaries"}])
def test_a_job_never_reaches_beyond_the_published_data(site, data):
    refused(site, "rule published_data", min_count=10, data=data)
    refused(site, "rule published_data", min_count=10, dataset="../data.csv")


def test_an_undescribed_file_is_read_as_its_first_job_says_and_no_other_way(tmp_path):
    site = Guarded(tmp_path, content=PEOPLE)
    assert site.run(min_count=10, data={"id": "id", "item": "town"}).holding.table.layout == "long"
    assert site.review(min_count=10, data={"id": "id", "item": "illness"}).state == "pending"


def test_the_same_reading_in_other_words_needs_no_approval(tmp_path):
    site = Guarded(tmp_path, content=SALES)
    for data in ({}, {"id": "Order", "item": "product"}, {"layout": "long"}):
        assert site.run(min_count=10, data=data).holding.table.rows == 200
    site.run(min_count=10, sequences=True, data={"order": "qty"})
    site.run(min_utility=10, data={"quantity": "qty", "price": "price"})
    assert "rule same_reading" in site.review(min_count=10, data={"exact_case": True}).reason


def test_quantities_that_drop_a_row_are_another_reading(tmp_path):
    site = Guarded(tmp_path, content=SALES + "0,thing5,0,2,0\n")
    site.run(min_count=10)
    assert "rule same_reading" in site.review(min_utility=10, data={"quantity": "qty"}).reason


def test_fewer_columns_of_the_same_rows_need_no_approval_and_share_thresholds(tmp_path):
    site = Guarded(tmp_path, content=PEOPLE)
    for data in ({}, {"id": "id"}, {"columns": ["town"]}, {"ignore_columns": ["age"]}):
        assert site.run(min_count=50, data=data, **PATTERNS).holding.table.rows == 137
    refused(site, "threshold_spacing", min_count=51, data={"columns": ["age"]}, **PATTERNS)


def test_a_first_job_that_cannot_run_fixes_no_reading(tmp_path):
    rows = "".join(f"{7000 + n},{n % 2},{n % 3 // 2},{9000 + n}\n" for n in range(137))
    site = Guarded(tmp_path, content=f"customer,loan,card,account\n{rows}")
    vertical = {"min_count": 10, "partition": "vertical"}
    for mistake in ({}, {"id": "loan"}):
        assert site.review(data=mistake, **vertical).exit_code == 2
    site.run(data={"id": "customer"}, **vertical)
    assert "rule same_reading" in site.review(data={"id": "account"}, **vertical).reason


def test_a_file_whose_id_only_the_job_can_name_is_readable(tmp_path):
    rows = "".join(f"{7000 + n},{n % 2},{n % 3 // 2},{n % 5 // 4}\n" for n in range(137))
    site = Guarded(tmp_path, content=f"customer,loan,card,fund\n{rows}")
    assert site.gate.datasets() == {"data": ""}
    assert "rule published_data" in site.review(min_count=10, data={"layout": "table"}).reason
    admitted = site.run(min_count=10, partition="vertical", data={"id": "customer"})
    assert admitted.holding.table.layout == "onehot"


@pytest.mark.parametrize("role", ["quantity", "price"])
def test_a_column_that_is_not_mined_cannot_pass_for_a_measure(tmp_path, role):
    site = Guarded(tmp_path, content=SALES)
    assert "rule published_data" in site.review(min_utility=10, data={role: "hiv"}).reason
    site.run(min_utility=10, data={"quantity": "qty", "price": "price"})


@pytest.mark.parametrize(
    ("person", "data"),
    [
        ("order_id", {"id": "item", "item": "order_id"}),
        ("order_id", {"layout": "table"}),
        ("order_id", {"layout": "baskets", "header": False}),
        ("patient_id", {"layout": "table", "columns": ["patient_id", "item"]}),
    ],
)
def test_nor_can_its_first_job_turn_people_into_items(tmp_path, person, data):
    lines = (f"person{n // 12},thing{n % 12}\n" for n in range(1500))
    site = Guarded(tmp_path, content=f"{person},item\n" + "".join(lines))
    assert site.review(min_count=10, data=data).state == "pending"
    assert site.review(min_count=10, data={"id": person}).state == "accepted"


def test_close_thresholds_cannot_bisect_a_count(site):
    site.run(min_count=200, **PATTERNS)
    site.restart()
    for near in (181, 199, 201, 219):
        refused(site, "rule threshold_spacing", min_count=near, **PATTERNS)
    for allowed in (180, 200, 220):
        assert site.review(min_count=allowed, **PATTERNS).state == "accepted"
    assert {choice.release for choice in site.review(min_count=201).choices} == {"counts"}
    site.run(min_count=20, **PATTERNS)
    refused(site, "outside 11 to 29", min_count=29, **PATTERNS)
    with pytest.raises(RefusedError, match="rule threshold_spacing"):
        site.run(min_support=0.5, **PATTERNS).holding.check_threshold(201)


def test_nor_can_the_two_bounds_of_one_job(tmp_path):
    site = Guarded(tmp_path, 'price = "price"', SALES)
    rare = {"min_utility": 1, "min_count": 50, **PATTERNS}
    refused(site, "rule threshold_spacing", max_count=50, **rare)
    assert site.review(max_count=59, **rare).state == "accepted"


def test_nor_can_close_utilities(tmp_path):
    site = Guarded(tmp_path, 'price = "price"', SALES)
    site.run(min_utility=1000, **PATTERNS)
    refused(site, "rule threshold_spacing", min_utility="1000.01", **PATTERNS)


def test_of_close_thresholds_at_the_same_moment_only_one_passes(site):
    holdings = [site.run(min_support=0.5, **PATTERNS).holding for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        checks = [pool.submit(h.check_threshold, 100 + n) for n, h in enumerate(holdings)]
    assert sorted(type(check.exception()).__name__ for check in checks) == [
        "NoneType",
        *["RefusedError"] * 7,
    ]


@pytest.mark.parametrize("confidence", [0.51, "2/3", 1])
def test_confidence_cannot_bisect_a_ratio_or_label_every_customer(site, confidence):
    refused(site, "rule confidence_step", min_count=10, min_confidence=confidence, **PATTERNS)
    assert site.run(min_count=10, min_confidence=confidence).job.release == "counts"
    assert site.review(min_count=10, min_confidence=0.95, **PATTERNS).state == "accepted"


def test_the_other_sites_analyst_gets_no_counts_unless_trusted(tmp_path):
    members = Members("ab", analyst="B")
    site = Guarded(tmp_path, members=members)
    refused(site, "B would see exact totals", min_count=10, release="counts")
    signed = members.sign(min_count=10)
    with pytest.raises(RefusedError, match="does not accept"):
        site.gate.admit(signed, Choice("masking", "counts"), 1)
    assert site.admit(signed).job.release == "patterns"
    trusting = Guarded(tmp_path, 'trusted = ["B"]', members=members)
    assert trusting.run(min_count=10).job.release == "counts"


def test_the_operator_limits_analysts_releases_protocols_and_resources(tmp_path):
    members = Members("ab")
    members.add("other", "analyst")
    config = 'analysts = ["analyst"]\nreleases = ["patterns"]\nprotocols = ["ot"]\n'
    site = Guarded(tmp_path, config + "max_seconds = 5\nmax_memory_mib = 2", members=members)
    refused(site, "rule analysts", by="other", min_count=10)
    refused(site, "rule releases", min_count=10, release="counts")
    refused(site, "rule protocols", min_count=10, protocol="masking")
    admitted = site.run(min_count=10)
    assert (admitted.job.protocol, admitted.job.release) == ("ot", "patterns")
    assert (admitted.seconds, admitted.memory) == (5, 2 << 20)


@pytest.mark.parametrize(
    "data",
    [
        {},
        {"id": "id", "item": "illness"},
        {"where": "age > 3"},
        {"layout": "baskets", "header": False},
    ],
)
def test_no_reading_reaches_a_column_that_is_not_allowed(tmp_path, data):
    site = Guarded(tmp_path, 'allowed_columns = ["id", "Town"]', PEOPLE)
    signed = site.members.sign(min_count=10, data=data)
    if site.gate.review(signed).state == "pending":  # not even with approval
        approvals.approve(site.state, site.id(signed))
    assert "rule allowed_columns" in site.gate.review(signed).reason


def test_allowed_columns_may_be_read(tmp_path):
    site = Guarded(tmp_path, 'allowed_columns = ["id", "Town"]', PEOPLE)
    assert site.review(min_count=10, data={"id": "id", "item": "town"}).state == "accepted"


def test_only_a_public_dimension_may_be_small(tmp_path):
    star = {"min_count": 10, "partition": "star", "key": "airline=carrier", "sites": "ba"}
    airlines = "carrier,size\nAA,large\nBB,small\n"
    refused(Guarded(tmp_path, 'key = "carrier"', airlines), "rule min_rows", **star)
    site = Guarded(tmp_path, 'key = "carrier"\npublic = true', airlines)
    assert (site.run(**star).holding.min_keys, site.gate.keys()) == (1, {"data": "carrier"})
    refused(site, "rule key", **{**star, "key": "size"})
    refused(site, "rule partition", min_count=10)


def test_noise_needs_a_budget_and_is_never_resumed(tmp_path):
    refused(Guarded(tmp_path), "rule epsilon", epsilon=0.1, **NOISY)
    site = Guarded(tmp_path, BASKETS + "epsilon = 0.3")
    for _ in range(3):
        signed = site.members.sign(epsilon=0.1, **NOISY)
        site.admit(signed).holding.spend(Fraction(1, 10), Fraction(0))
    refused(site, "privacy budget", epsilon=0.1, **NOISY)
    with pytest.raises(RefusedError, match="not resumed"):
        Guarded(tmp_path, BASKETS + "epsilon = 9", members=site.members).admit(signed, attempt=2)


def test_under_a_stated_reading_one_row_changes_no_other(tmp_path):
    rows = "name,height\n-,(cm)\n" + "ann,170\n" * 30
    for content, expected in ((rows, 31), (rows.replace("ann", "bob,tall\nann", 1), 32)):
        site = Guarded(tmp_path, TABLE + "epsilon = 1", content)
        assert site.run(epsilon=0.1, **NOISY).holding.table.rows == expected


def test_a_noisy_job_cannot_ask_by_a_reading_that_one_row_would_fail(tmp_path):
    site, noisy = Guarded(tmp_path, TABLE + "epsilon = 1", PEOPLE), {"epsilon": 0.1, **NOISY}
    refused(site, "--where", data={"where": ["town = town1", "town > 0"]}, **noisy)
    assert site.review(data={"ranges": "age=30,50"}, **noisy).state == "pending"


@pytest.mark.parametrize(
    ("partition", "state"), [("horizontal", "accepted"), ("vertical", "pending")]
)
def test_noise_hides_a_new_person_but_not_from_the_size_of_a_join(tmp_path, partition, state):
    site = Guarded(tmp_path, TABLE + "epsilon = 1", PEOPLE)
    site.run(epsilon=0.1, partition=partition, **NOISY)
    site.file.write_text(PEOPLE + "999,50,town1,illness1\n")
    assert site.review(epsilon=0.1, partition=partition, **NOISY).state == state


def test_a_job_is_resumed_but_never_replayed(site):
    signed = site.members.sign(min_count=10)
    site.admit(signed, attempt=1)
    site.gate.close(site.id(signed), "The link was cut.", 10, final=False)
    site.restart()
    with pytest.raises(RefusedError, match="replay"):
        site.admit(signed, attempt=1)
    with pytest.raises(RefusedError, match="changed during the job"):
        site.gate.admit(signed, Choice("masking", "patterns"), 2)
    site.admit(signed, attempt=2)
    site.gate.close(site.id(signed), "Done.", 10, final=True)
    site.restart()
    assert "replay" in site.gate.review(signed).reason
    with pytest.raises(RefusedError, match="replay"):
        site.gate.admit(signed, Choice("masking", "counts"), 3)


def test_a_job_does_not_resume_on_other_data(site):
    signed = site.members.sign(min_count=10)
    site.admit(signed)
    site.file.write_text("tea,jam\n" * 200)
    assert "data changed during the job" in site.gate.review(signed).reason


@pytest.mark.parametrize("days", [-31, 1])
def test_a_job_from_long_ago_or_the_future_is_refused(site, monkeypatch, days):
    then = time.time() + days * 86_400
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: then)
        signed = site.members.sign(min_count=10)
    assert "Check the clocks" in site.gate.review(signed).reason


def test_a_second_job_does_not_read_the_file_again(site):
    assert site.run(min_count=10).holding.table is site.run(min_count=20).holding.table


def test_an_unreadable_data_set_is_described_to_its_operator_alone(site):
    site.file.write_text('tea,"secret\n')
    assert site.gate.datasets()["data"]
    assert str(site.file) in site.remarks[-1]
    verdict = site.review(min_count=10)
    assert verdict.exit_code == 2
    told = verdict.reason + site.gate.datasets()["data"] + (site.state / "audit.jsonl").read_text()
    assert "secret" not in told
    assert str(site.folder) not in told
