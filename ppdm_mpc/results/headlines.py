"""The few findings that open a report, each as a figure and a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from ppdm_mpc.job import Job
from ppdm_mpc.wording import counted, percent

Row = dict[str, Any]

_MOST = 4


@dataclass(frozen=True)
class Headline:
    title: str
    figure: str
    unit: str
    sentence: tuple[str | list[str], ...]  # a list is item names


def headlines(job: Job, itemsets: pl.DataFrame, rules: pl.DataFrame | None) -> list[Headline]:
    about = "about " * (job.release == "noisy")
    of_itemsets = list(_of_itemsets(itemsets, about))
    of_rules = [] if rules is None else list(_of_rules(job, rules, about))
    return [*of_rules[: _MOST - bool(of_itemsets)], *of_itemsets][:_MOST]


def _of_rules(job: Job, rules: pl.DataFrame, about: str) -> Iterator[Headline]:
    """A simple rule makes the better headline, and no two headlines tell of the same items."""
    items = pl.concat_list("antecedent", "consequent").list.sort()
    rules = rules.with_columns(items=items, size=items.list.len())
    rules = rules.with_columns(
        simple=(pl.col("size") <= 3) & (pl.col("consequent").list.len() == 1)
    )
    if job.release == "patterns":
        yield from _of_bare_rules(job, rules)
        return
    if job.release == "noisy":  # the highest lifts are often noise alone
        rules = rules.filter(pl.col("confidence_low") * pl.col("lift") > pl.col("confidence"))
    rules = rules.with_columns(positive=~pl.col("negated") if job.negative else pl.lit(True))
    told: list[list[str]] = []
    for title, measure in (
        ("A strong link", "lift"),
        ("A dependable rule", "confidence"),
        ("A wide effect", "leverage"),
    ):
        ranked = rules.filter(pl.col("lift") > 1).sort(
            "positive",
            pl.col("lift") > 1.05,
            "simple",
            measure,
            "count",
            descending=True,
            maintain_order=True,
        )
        rule = next((r for r in ranked.iter_rows(named=True) if r["items"] not in told), None)
        if rule:
            told.append(rule["items"])
            yield Headline(title, *_figure(rule, measure), _sentence(job, rule, about))


def _figure(rule: Row, measure: str) -> tuple[str, str]:
    if measure == "lift":
        return (
            f"{rule['lift']:.{1 if rule['lift'] >= 2 else 2}f}\N{MULTIPLICATION SIGN}",
            "as likely",
        )
    if measure == "confidence":
        return percent(rule["confidence"]), "of the time"
    return f"{round(rule['count'] * (1 - 1 / rule['lift'])):+,}", "over chance"


def _sentence(job: Job, rule: Row, about: str) -> tuple[str | list[str], ...]:
    share, usual = percent(rule["confidence"]), percent(min(1, rule["confidence"] / rule["lift"]))
    verb = _verb(job, rule)
    return (
        *("Of transactions with ", rule["antecedent"], f", {about}{share} {verb} "),
        *(rule["consequent"], f", against {usual} overall."),
    )


def _verb(job: Job, rule: Row) -> str:
    if rule.get("negated"):
        return "do not go on to" if job.sequences else "do not have"
    return "go on to" if job.sequences else "also have"


def _of_bare_rules(job: Job, rules: pl.DataFrame) -> Iterator[Headline]:
    least = percent(float(job.min_confidence or 0))
    simplest = rules.sort("size", maintain_order=True).unique(
        "items", keep="first", maintain_order=True
    )
    for rule in simplest.head(2).iter_rows(named=True):
        then = f", at least {least} {_verb(job, rule)} "
        sentence = ("Of transactions with ", rule["antecedent"], then, rule["consequent"], ".")
        yield Headline("A simple rule", f"{least}+", "of the time", sentence)


def _of_itemsets(itemsets: pl.DataFrame, about: str) -> Iterator[Headline]:
    itemsets = itemsets.with_columns(size=pl.col("items").list.len())
    several, single = itemsets.filter(pl.col("size") > 1), itemsets.filter(size=1)
    if "utility" in itemsets.columns and (row := _highest(itemsets, "utility")):
        worth = f" is worth most, from {counted(row['count'], 'transaction')}."
        yield Headline("Most valuable", f"{row['utility']:,}", "in utility", (row["items"], worth))
    if "count" in itemsets.columns:
        for title, frame in (("A common combination", several), ("A common item", single)):
            if row := _highest(frame, "count"):
                held = f"{about}{counted(row['count'], 'transaction')} ".capitalize()
                sentence = (held + ("has " if row["count"] == 1 else "have "), row["items"], ".")
                yield Headline(title, percent(row["support"]), "of all", sentence)
    if row := _highest(several, "size"):
        longest = (row["items"], " occur together. The result has nothing longer.")
        yield Headline("Largest combination", str(row["size"]), "items", longest)


def _highest(frame: pl.DataFrame, column: str) -> Row | None:
    return next(
        frame.sort(column, descending=True, maintain_order=True).iter_rows(named=True), None
    )
