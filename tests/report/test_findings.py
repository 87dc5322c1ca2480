from dataclasses import replace

import pytest

from ppdm_mpc.results.briefing import SHOWN
from ppdm_mpc.results.result import Result
from tests.report.browser import chromium, opened
from tests.results.made import as_patterns, mined, noisy, outcome_of, result_of

SHOP = [["tea", "jam"]] * 6 + [["tea", "milk"]] * 3 + [["tea"], ["milk"]] + [["gin", "ice"]] * 2
HOSTILE = [
    *("</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>", "<!--"),
    *("<a href='x'>a</a>", "<b>b</b>&amp;", "__proto__", "%{x}{{7*7}}", "w" * 300),
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def report(browser, tmp_path):
    return lambda result, width=1280: opened(browser, result.save(tmp_path) / "report.html", width)


def column(page, label, section="rules"):
    return page.locator(f"#{section} td[data-label={label}]").all_text_contents()


def test_the_rules_can_be_searched_and_sorted_and_the_charts_follow(report):
    with report(mined(SHOP, 2, min_confidence=0.5)) as page:
        assert "6.5\N{MULTIPLICATION SIGN} as likely" in page.inner_text("#headlines")
        assert "against 15.4% overall" in page.inner_text("#headlines")
        assert "The analyst" in page.inner_text("#privacy")
        assert page.locator("#cost .chart .point").count() == 2
        assert page.locator(".cloud .point").count() == page.locator(".network .point").count() == 5
        assert column(page, "If") == ["ice", "gin", "tea", "jam", "milk"]

        page.click("#rules button:text('Count')")
        assert column(page, "Count") == ["6", "6", "3", "2", "2"]
        page.click("#rules button:text('Count')")
        assert column(page, "Count") == ["2", "2", "3", "6", "6"]

        page.fill("#rules input", "TEA mil")
        assert (column(page, "If"), column(page, "Confidence")) == (["milk"], ["75.0%"])
        page.locator(".cloud .point").nth(1).wait_for(state="detached")
        page.fill("#rules input", "nothing")
        page.locator(".network .point").first.wait_for(state="detached")
        assert page.inner_text("#rules output") == "Nothing here matches the search."


def test_hostile_names_are_shown_as_text_on_a_narrow_screen(report):
    result = mined([HOSTILE[i : i + 2] for i in range(0, 8, 2)], min_confidence=0.5)
    outcome = replace(result.outcome, owners=HOSTILE[:2] * 4, notes=HOSTILE)
    record = replace(result.record, sites=tuple(HOSTILE), learned={HOSTILE[0]: HOSTILE})
    with report(Result(outcome, record), 360) as page:
        assert sorted(column(page, "If")) == sorted(HOSTILE)
        labels = set(page.locator(".network .annotation-text").all_text_contents())
        assert labels >= {name for name in HOSTILE if len(name) <= 20}
        assert page.locator("main img, main a, main script").count() == 0


def test_a_large_result_shows_its_best_and_says_so(report, tmp_path):
    result = mined("abcdefghij x2, abcdef, ab x5, cd, j, k x9", min_confidence=0.1)
    rules = result.rules()
    with report(result) as page:
        assert f"of {rules.height:,} rules" in page.inner_text("#rules .hint")
        assert page.evaluate("data.rules.length") <= SHOWN < rules.height
        assert column(page, "Lift")[0].startswith(f"{rules['lift'].max():.2f}")
        page.click("#rules button:text('Count')")
        assert column(page, "Count")[0] == str(rules["count"].max())
        page.click("#rules button:text('Next')")
        assert page.inner_text("#rules output").startswith("13\N{EN DASH}24 of")


def test_a_patterns_result_has_rules_and_a_network_but_no_numbers(report):
    with report(as_patterns(mined(SHOP, 2, min_confidence=0.5))) as page:
        assert page.locator("#rules th").all_text_contents() == ["If", "Then", "Size"]
        assert (page.locator(".cloud").count(), page.locator(".network .point").count()) == (0, 5)
        assert "at least 50%" in page.inner_text("#headlines")


def test_a_noisy_result_shows_intervals_and_a_negative_rule_its_not(report):
    with report(
        noisy({"a": 45, "b": 90, "ab": 30}, 100, min_confidence=0.5, negative=True)
    ) as page:
        assert column(page, "Then") == ["not a", "b"]
        assert column(page, "Count") == ["6050 to 70", "3025 to 35"]
        assert column(page, "Confidence")[1] == "66.7%50.0% to 87.5%"


def test_itemsets_without_rules_show_exact_utilities_and_a_network(report):
    outcome = outcome_of({"a": 9, "b": 7, "ab": 5}, 10, utility=lambda c: 10**18 // c)
    with report(result_of(replace(outcome, decimals=2), min_utility=1)) as page:
        worth = ["2,000,000,000,000,000.00", "1,428,571,428,571,428.57", "1,111,111,111,111,111.11"]
        assert column(page, "Utility", "itemsets") == worth
        assert page.locator("#itemsets .network .point").count() == 2


def test_an_empty_result_says_what_to_try(report):
    with report(mined("a, b", 2, min_confidence=0.5)) as page:
        assert "Nothing reached the threshold" in page.inner_text("main")
