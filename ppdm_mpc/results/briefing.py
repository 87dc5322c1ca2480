"""What the report and a notebook show of a result: all of a small one, the best of a large one."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.report.page import TEMPLATES, render
from ppdm_mpc.results import itemsets, summary
from ppdm_mpc.results.headlines import headlines
from ppdm_mpc.results.query import Query
from ppdm_mpc.wording import counted, duration

if TYPE_CHECKING:
    from ppdm_mpc.mining.rules import RuleSet
    from ppdm_mpc.results.result import Result

SHOWN = 4000
_IN_NOTEBOOK = 10


def report_page(result: "Result") -> str:
    job, record, rules = result.job, result.record, result.job_rules
    best_itemsets = itemsets.table(result.patterns, job, _best_itemsets(result))
    best_rules = result.rulebook.table(_best_rules(result, rules), Query()) if rules else None
    about = "≈ " * (job.release == "noisy")
    figures = [
        (f"{about}{result.transactions:,}", "transactions"),
        (f"{len(result.listed):,}", f"{summary.kind(job)}s"),
        *([] if rules is None else [(f"{len(rules):,}", "rules")]),
        (duration(record.seconds), "to compute"),
    ]
    subject = "" if job.dataset == "data" else f" in {job.dataset}"
    return render(
        TEMPLATES / "findings.html",
        title=f"What {counted(len(record.sites), 'site')} found together{subject}",
        lead=f"Each site kept its own data. The job asked for {summary.thresholds(result)}.",
        figures=figures,
        notes=[*_caveats(result), *summary.notes(result)],
        headlines=headlines(job, best_itemsets, best_rules),
        noun=summary.noun(job),
        kind=summary.kind(job),
        rules_shown=_rules_shown(result, best_rules),
        itemsets_shown=_itemsets_shown(result, best_itemsets.height),
        lengths=np.bincount(result.patterns.length[result.listed])[1:].tolist(),
        record=record,
        cost=summary.cost(result),
        method=[("Sites", ", ".join(record.sites)), *summary.method(result)],
        data={
            "rules": _rows(best_rules),
            "itemsets": _rows(best_itemsets),
            "owners": list(result.owners.items()),
            "ordered": job.sequences,
        },
    )


def notebook_view(result: "Result") -> str:
    job, rules, nodes = result.job, result.job_rules, result.listed
    several = nodes[result.patterns.length[nodes] > 1]
    nodes = several if len(several) and not job.min_utility else nodes
    leading = nodes[np.argsort(-_worth(result)[nodes], kind="stable")[:_IN_NOTEBOOK]]
    tables = {f"Some leading {summary.noun(job)}s": itemsets.table(result.patterns, job, leading)}
    if rules:
        query = Query() if job.release == "patterns" else Query(sort=("lift",), top=_IN_NOTEBOOK)
        best = result.rulebook.ranked(rules, query)[:_IN_NOTEBOOK]
        tables["Some leading rules"] = result.rulebook.table(best, query)
    (_, found), *facts = summary.facts(result)
    learned = result.record.learned
    return render(
        TEMPLATES / "notebook.html", found=found, facts=facts, tables=tables, learned=learned
    )


def _worth(result: "Result") -> Counts:
    if result.job.release == "patterns":
        return result.patterns.length.astype(np.int64)
    return result.patterns.number("utility") if result.job.min_utility else result.patterns.count


def _best_itemsets(result: "Result") -> Counts:
    nodes = result.listed
    if len(nodes) <= SHOWN:
        return nodes
    several = nodes[result.patterns.length[nodes] > 1]
    counts = result.job.release != "patterns"
    return np.unique(
        np.concatenate(
            [
                _leading(nodes, _worth(result), SHOWN // 2),
                _leading(several, result.patterns.count, SHOWN // 4)
                if counts
                else several[: SHOWN // 4],
                nodes[-SHOWN // 4 :],
            ]
        )
    )


def _leading(nodes: Counts, value: Array, many: int) -> Counts:
    return nodes if len(nodes) <= many else nodes[np.argpartition(value[nodes], -many)[-many:]]


def _best_rules(result: "Result", rules: "RuleSet") -> "RuleSet":
    """The leaders by each column, so that sorting the table shows the true top; and short rules."""
    if len(rules) <= SHOWN or result.job.release == "patterns":
        return rules[:SHOWN]
    simple = rules[result.patterns.length[rules.itemset] <= 3]
    shares = [(rules, name, SHOWN // 4) for name in ("lift", "confidence", "support")]
    shares += [(simple, name, SHOWN // 12) for name in ("lift", "confidence", "leverage")]
    ranked = result.rulebook.ranked
    best = rules.join(
        [ranked(among, Query(sort=(name, "count"), top=k)) for among, name, k in shares]
    )
    sides = np.stack([best.negated, best.antecedent, best.consequent])
    return best[np.unique(sides, axis=1, return_index=True)[1]]


def _rules_shown(result: "Result", shown: pl.DataFrame | None) -> str:
    if shown is None:
        return ""
    total, bare = len(result.job_rules or ()), result.job.release == "patterns"
    if shown.height < total:
        which = (
            "the shortest"
            if bare
            else "the leaders in lift, confidence and support, and the best short ones"
        )
        return (
            f"Showing the best {shown.height:,} of {total:,} rules: {which}. All are in rules.csv."
        )
    if bare:
        return "Each rule passed the confidence threshold in a secret test."
    return (
        "Support is how common a rule is, confidence how often it holds where it applies, and "
        "lift how many times more often than by chance."
    )


def _itemsets_shown(result: "Result", shown: int) -> str:
    job, total = result.job, len(result.listed)
    if shown < total:
        first = "most valuable" if job.min_utility else "commonest"
        which = f"the {'shortest' if job.release == 'patterns' else first} and the longest"
        return f"Showing {shown:,} of {total:,}: {which}. All are in itemsets.csv."
    how = "in this order" if job.sequences else "together"
    return f"Items that occur {how}, over the data of all sites."


def _caveats(result: "Result") -> list[str]:
    job = result.job
    caveats = [] if job.release == "counts" else [f"This release is {summary.release(job)}."]
    if result.job_rules is None and not result.too_many_rules and job.release != "patterns":
        caveats.append(
            "This job asked for no rules. They need no new job: run ppdm rules on this folder, "
            "with --min-confidence."
        )
    return caveats


def _rows(frame: pl.DataFrame | None) -> list[dict[str, object]]:
    """Rows for the page's script. Utilities go as text, to stay exact."""
    if frame is None:
        return []
    frame = frame.drop("leverage", "conviction", strict=False)
    return frame.with_columns(pl.col("^utility$").cast(pl.String)).to_dicts()
