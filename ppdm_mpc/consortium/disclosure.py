"""Who learns what from a job, in plain words, for each party and for those who pool their views.

Parties are taken to follow the protocol and to study all that they see. Timing is not hidden.
"""

from ppdm_mpc.consortium.safety import Setting
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job

_ROWS_AND_IDS = "The other sites' rows and ids."
_NO_MORE = "Nothing beyond what each learns alone."
_PUBLIC_IN_JOINS = {
    "vertical": [
        "Which site owns each frequent item, and how many of a site's items are frequent in its "
        "own rows.",
        "Whether all sites hold the same ids, and whether a site's data is as in an earlier job.",
    ],
    "star": [
        "Which site owns each frequent item, and how many of the facts' items are frequent in "
        "their own table.",
        "The number of facts, and whether enough distinct keys join.",
        "How many of a dimension's items have its minimum count, and their entries, rounded up to "
        "a power of two.",
    ],
}


def who_learns_what(
    job: Job, setting: Setting, data: Dataset | None = None
) -> dict[str, list[str]]:
    """Each entry adds to those before it. The job has its protocol and release filled in."""
    numbers = _numbers(job)
    coalitions = _horizontal if job.partition == "horizontal" else _joined
    own, pooled = coalitions(job, setting)
    return {
        "Every party": [*_public(job), *_added_by_options(job, data or Dataset())],
        "The analyst": numbers or ["The itemsets and rules, with no numbers."],
        "The coordinator": [*numbers, *own] or ["Nothing more."],
        **pooled,
    }


def _public(job: Job) -> list[str]:
    patterns = "sequences" if job.sequences else "itemsets"
    if job.release == "noisy":
        loss = f"epsilon {float(job.epsilon or 0):g}"
        loss += f" and delta {float(job.delta):g}" if job.delta else ""
        unit = "any one row is there" if job.partition == "horizontal" else "one row has changed"
        learned = [
            f"The job, and noisy counts of candidate {patterns}. At {loss}, all of them together "
            f"hide whether {unit}."
        ]
        if job.partition == "horizontal":
            return learned
        return [
            *learned,
            "Noisy counts of the items in each site's own rows, and so which site owns each.",
            "The number of joined rows. Noise does not hide who is among them, or whether a "
            "site's data is as in an earlier job.",
        ]
    rules = " and tested rules" * (job.release == "patterns" and job.min_confidence is not None)
    learned = [f"The job, the number of rows, and which {patterns}{rules} pass."]
    if job.partition != "horizontal":
        learned += _PUBLIC_IN_JOINS[job.partition]
    return [
        *learned,
        "Each site's minimum count, and whether its names and layout match the others'.",
    ]


def _added_by_options(job: Job, data: Dataset) -> list[str]:
    said = (
        (job.top_k, "Each threshold tried on the way to the top k, and which itemsets pass it."),
        (
            job.item_supports,
            "Which items and prefixes pass the lowest minimum support, even if not in the result.",
        ),
        (
            _requires_items(job),
            "Which itemsets without a required item pass, though they are not listed.",
        ),
        (job.target != "all", f"All frequent itemsets, though only {job.target} ones are listed."),
        (job.taxonomy, "Which groups of items pass, each counted as if it were an item."),
        (
            job.negative,
            "For each negative rule tested, whether it passes, and whether enough rows hold both "
            "its sides for a count to be opened.",
        ),
        (
            job.min_utility,
            "Which items and candidates pass an upper bound on utility, though they may not be in "
            "the result; none is in fewer rows than the largest minimum count. Also the number "
            "of decimals in each site's prices.",
        ),
        (job.max_count, "Which valuable itemsets are rare, and many that are common."),
        (
            job.rule_method not in (None, "itemsets"),
            "Which rule wins each noisy draw, but not the order of the others.",
        ),
        (
            job.partition == "horizontal" and job.release != "noisy" and _may_be_table(data),
            "Of an attribute table: its columns' names and kinds at each site, which have many "
            "values, and the joint quantiles of those that have no agreed edges.",
        ),
        (
            job.partition == "horizontal"
            and job.release != "noisy"
            and data.layout in (None, "onehot")
            and data.item is None,
            "Which sites have a one-hot table.",
        ),
        (
            job.partition != "horizontal" and data.named_columns,
            "Which of the columns that the options name each site has.",
        ),
    )
    return [text for applies, text in said if applies]


def _requires_items(job: Job) -> bool:
    """The items of a rule's side are required too, unless the sides only choose among rules."""
    sides = (job.antecedent or job.consequent) and not (job.negative or job.sequences)
    return bool(job.require or sides)


def _may_be_table(data: Dataset) -> bool:
    return data.layout == "table" or (data.layout is None and data.item is None)


def _numbers(job: Job) -> list[str]:
    """What goes to the coordinator and the analyst only."""
    if job.release == "noisy":
        return ["The noisy result. Consumers on the roster may query it too."]
    if job.release == "patterns":
        return []
    said = (
        (True, f"The exact {_measure(job)}, over all sites, of each pattern that passes."),
        (
            job.item_supports or _requires_items(job),
            "The exact counts of subsets outside the result, which the rules' measures need.",
        ),
        (
            job.negative,
            "For a negative rule that passes, the count of its two sides together, which may be "
            "under the threshold but not under a site's minimum count.",
        ),
        (
            job.taxonomy,
            "From a group's count less its frequent items', a bound on its infrequent items.",
        ),
    )
    return [text for applies, text in said if applies]


def _horizontal(job: Job, setting: Setting) -> tuple[list[str], dict[str, list[str]]]:
    """What the coordinator learns alone, and what each coalition learns."""
    if job.release == "noisy":
        return [], _noisy_coalitions(job, setting)
    union = not job.catalogue
    pooled = {
        "Any group of sites": [
            "The usual letter case of frequent names, and which hash prefixes of item names pass. "
            "By chance, a prefix can point to a few infrequent names that a site is able to guess."
            if union
            else _NO_MORE
        ]
    }
    names = ["Whether any other site holds a frequent item."] * union
    totals = ["The other sites' pooled count of each pattern that passes."]
    totals *= job.release == "counts"
    if setting.hosts:
        pooled[_host(setting)] = [*names, *totals] or [_NO_MORE]
    if setting.analyst in setting.holders and totals:
        pooled[f"{setting.analyst}, with its analyst and its own site"] = totals
    if job.protocol == "ot":
        worst = [*names, *totals] or [_NO_MORE]
    else:
        worst = [
            f"The other sites' pooled {_measure(job)} of every candidate"
            + " and item name" * union
            + "."
        ]
    if len(setting.hosts) < len(setting.sites):
        pooled["The coordinator with a site of another organisation"] = worst
    if setting.hosts and job.protocol == "masking":
        pooled[f"All sites outside {setting.coordinator} together"] = [
            f"{setting.coordinator}'s count of every candidate{' and item name' * union}, since "
            "between them they hold all the dealt shares."
        ]
    return ["How many hash prefixes of item names pass."] * union, pooled


def _noisy_coalitions(job: Job, setting: Setting) -> dict[str, list[str]]:
    """A draw pays for its winner alone, so it is only as private as the comparisons are secret."""
    others = ["The others' noisy counts. Each site's own noise still protects its rows."]
    if job.rule_method in (None, "itemsets") or job.protocol != "masking":
        return {"Any parties together": others}
    scores = [
        "The noisy score of every rule on offer in the draws, less that of any other. Epsilon "
        "does not cover that; --rule-method itemsets has no draws."
    ]
    pooled = {"The coordinator with a site of another organisation": scores}
    if setting.hosts:
        pooled[f"All sites outside {setting.coordinator} together"] = scores
    return {"Any other parties together": others, **pooled}


def _joined(job: Job, setting: Setting) -> tuple[list[str], dict[str, list[str]]]:
    ids = "keys" if job.partition == "star" else "ids"
    sizes = [f"How many {ids} each site holds, and how many they share."]
    equations = ["Exact counts are equations for the other sites' columns."]
    equations *= job.release == "counts"
    if job.protocol == "masking":
        pooled = {
            "Any group of sites": [f"How many {ids} the sites hold in all, but not which match."],
            "The coordinator with any site": [_ROWS_AND_IDS],
        }
    else:
        pooled = {
            "Each site": [f"{sizes[0]} Not which ones."],
            _host(setting) if setting.hosts else "The coordinator with any site": equations
            or [_NO_MORE],
        }
    if equations:
        pooled["The analyst with any site"] = equations
    return sizes, pooled


def _measure(job: Job) -> str:
    return "count and utility" if job.min_utility else "count"


def _host(setting: Setting) -> str:
    return f"{setting.coordinator}, with the coordinator and its own site"
