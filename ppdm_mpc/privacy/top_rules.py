"""The K best confident rules: derived from noisy itemsets, or sampled and then counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Indices
from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.constraints import Constraints
from ppdm_mpc.mining.outcome import Layer, Outcome, Rules, layers_of, locate
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import Accountant, Estimates
from ppdm_mpc.privacy.draws import Draws, Rule, implied
from ppdm_mpc.privacy.estimates import frequent_levels, layers_from, margins, released
from ppdm_mpc.privacy.horizontal import count_rows, find_items, survey_from, survey_rows, whole
from ppdm_mpc.privacy.passes import Passes
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.privacy.search import Counted, Survey, hopeful, singles
from ppdm_mpc.protocols.party import Party, Progress

DEFAULT_METHOD = "itemsets"
DEFAULT_CONFIDENCE = Fraction(1, 2)
DEFAULT_LENGTH = 3  # of a rule from itemsets, when the job sets no threshold to end the search
MOST_DRAWS = 1000


@dataclass(frozen=True)
class _Offer:
    """Rules of one length: their items, ascending, and which of them are on the left."""

    items: Indices
    left: Flags


async def top_rules(
    party: Party, job: Job, accountant: Accountant[Site], names: list[str], asked: Constraints
) -> Outcome:
    method, most = job.rule_method or DEFAULT_METHOD, job.top_rules or 0
    if method != "itemsets" and most > MOST_DRAWS:
        raise LimitError(f"{method} draws at most {MOST_DRAWS:,} rules. Lower --top-rules.")
    if method == "itemsets":
        survey = await _itemsets(party, job, accountant, len(names))
        survey = replace(survey, levels=frequent_levels(survey))
        offers = [offer for level in survey.levels for offer in _splits(level.items)]
    else:
        survey, offers = await _sampled(party, job, accountant, len(names), asked, method)
    outcome = _best(job, survey, offers, names, asked)
    party.seat.report(
        Progress("rules", found=len(outcome.rules.antecedent if outcome.rules else ()))
    )
    return outcome


async def _itemsets(party: Party, job: Job, accountant: Accountant[Site], size: int) -> Survey:
    """Without a threshold, take the lowest that the noise allows and that leaves few pairs."""
    if job.min_support or job.min_count:
        return await survey_rows(party, job, accountant, size)
    rows = await count_rows(party, accountant)
    floor = min(tuning.LOW_THRESHOLD * accountant.deviation(1), whole(rows) / 4)
    threshold = round(max(floor, tuning.RULE_SUPPORT * whole(rows), 1))
    items = await find_items(party, accountant, size, rows, threshold)
    most = tuning.RULE_PAIRS * max(job.top_rules or 0, tuning.RULE_PAIRS)
    counts = np.sort(items.counts.mean.clip(0, whole(rows)))[-2000:]
    pairs = np.outer(counts, counts / whole(rows))[np.triu_indices(len(counts), 1)]
    if len(pairs) > most and not job.require + job.antecedent + job.consequent:
        threshold = max(threshold, round(np.sort(pairs)[-most]))  # were the items independent
    job = replace(job, min_count=threshold, max_length=job.max_length or DEFAULT_LENGTH)
    return await survey_from(party, job, accountant, rows, items[hopeful(items.counts, threshold)])


async def _sampled(
    party: Party, job: Job, accountant: Accountant[Site], size: int, asked: Constraints, method: str
) -> tuple[Survey, list[_Offer]]:
    rows, items = await _commonest(party, job, accountant, size, asked)
    shortlist = items.items[:, 0]
    on_left, on_right, wanted = (
        set(np.flatnonzero(flags[shortlist]).tolist())
        for flags in (asked.left, asked.right, asked.wanted)
    )

    def allowed(rule: Rule) -> bool:
        left, right = rule
        fits = len(left + right) <= (job.max_length or tuning.WINDOW)
        sides = on_left.issuperset(left) and on_right.issuperset(right)
        return fits and sides and not wanted.isdisjoint(left + right)

    party.seat.report(Progress("rules"))
    order = np.argsort(-items.counts.mean, kind="stable").astype(np.int32)
    # The quality only picks the rules, so a confidence of many digits need not widen it.
    draws = Draws(accountant, shortlist, order, _confidence(job).limit_denominator(100), allowed)
    draw = {"hcr-mine": draws.hcr_mine, "hcr-bins": draws.hcr_bins, "hcr-plus": draws.hcr_plus}
    drawn = await draw[method](party, job.top_rules or 0, tuning.DRAWS * accountant.left)
    rules = sorted({other for rule in drawn for other in implied(rule)})
    sets = {tuple(sorted(side)) for left, right in rules for side in (left, right, left + right)}
    patterns = [
        np.array(sorted(s for s in sets if len(s) == length), np.int32)
        for length in sorted(set(map(len, sets)))
    ]
    levels = []
    if patterns:
        typical = max(round(float(np.median(items.counts.mean)) / 2), 1)
        measure = Passes(accountant, typical, rows, shortlist).measure
        counts = await measure(party, patterns, await measure(party, patterns, None, 0.25), 1.0)
        ends = np.cumsum([len(items) for items in patterns])
        levels = [
            Counted(p, counts[end - len(p) : end]) for p, end in zip(patterns, ends, strict=True)
        ]
    return Survey(shortlist, levels, whole(rows), job.threshold(whole(rows))), _offered(rules)


async def _commonest(
    party: Party, job: Job, accountant: Accountant[Site], size: int, asked: Constraints
) -> tuple[Estimates, Counted]:
    """The rows; and an item for each rule asked for, a window more, and the job's own items."""
    rows, pool = await count_rows(party, accountant), (job.top_rules or 0) + tuning.WINDOW - 1
    items = Counted(singles(size), Estimates(np.zeros(size), np.zeros(size)))
    named = np.zeros(size, np.bool_)
    for flags in (asked.left, asked.right, asked.wanted):
        named |= flags & (flags.sum() < min(pool, size))
    typical = max(whole(rows) // pool, 1)
    for spare in (4, 1):
        measure = Passes(accountant, typical, rows).measure
        known = items.counts if spare == 1 else None
        items = Counted(items.items, await measure(party, [items.items], known, tuning.RANKING / 2))
        best = np.argsort(-items.counts.mean, kind="stable")[: spare * pool]
        typical = max(round(float(np.median(items.counts.mean[best[:pool]]))), 1)
        items = items[np.union1d(best, np.flatnonzero(named[items.items[:, 0]]))]
    party.seat.report(Progress("items", size, size, len(items.items)))
    return rows, items


def _splits(items: Indices) -> list[_Offer]:
    length = items.shape[1]
    lefts = (np.arange(1, (1 << length) - 1)[:, None] >> np.arange(length) & 1).astype(np.bool_)
    return [_Offer(items, np.broadcast_to(left, items.shape)) for left in lefts]


def _offered(rules: Sequence[Rule]) -> list[_Offer]:
    offers = []
    for left, right in rules:
        items = np.array([sorted(left + right)], np.int32)
        offers.append(_Offer(items, np.isin(items, left)))
    return offers


def _best(
    job: Job, survey: Survey, offers: Sequence[_Offer], names: list[str], asked: Constraints
) -> Outcome:
    """Of the rules that seem confident, the sure by their least quality, then the likeliest."""
    shortlist, least = survey.shortlist, float(_confidence(job))
    tree = layers_of(
        [
            (level.items, np.ones(len(level.items), np.bool_), vars(level.counts))
            for level in survey.levels
        ]
    )
    counts = Estimates(_column(tree, "mean"), _column(tree, "variance"))
    nodes, merits = np.zeros((3, 0), np.int32), np.zeros(0)
    for offer in offers:
        items = shortlist[offer.items]
        fits = np.where(offer.left, asked.left[items], asked.right[items]).all(axis=1)
        fits &= asked.wanted[items].any(axis=1)
        found = np.stack([locate(tree, offer.items, t) for t in (None, offer.left, ~offer.left)])
        both, left = counts[found[0]], counts[found[1]]
        quality = both.mean - least * left.mean
        fits &= (quality >= 0) & (left.mean >= 1) & (both.mean >= survey.threshold - 0.5)
        margin = np.hypot(margins(both), least * margins(left))
        merit = np.where(quality > margin, quality - margin, quality / margin - 1)
        nodes, merits = np.hstack([nodes, found[:, fits]]), np.append(merits, merit[fits])
        top = np.argsort(-merits, kind="stable")[: job.top_rules]
        nodes, merits = nodes[:, top], merits[top]

    levels, before = [], []  # of the chosen rules' itemsets alone
    for level in survey.levels:
        numbers = locate(tree, level.items)
        levels.append(level[np.isin(numbers, nodes)])
        before.append(numbers[np.isin(numbers, nodes)])
    layers = layers_from(levels, [np.ones(len(n), np.bool_) for n in before], shortlist)
    renumbered = np.zeros(len(counts.mean), np.int32)
    for level, numbers in zip(levels, before, strict=True):
        renumbered[numbers] = locate(layers, shortlist[level.items])
    both, left = counts[nodes[0]], counts[nodes[1]]
    rules = Rules(renumbered[nodes[1]], renumbered[nodes[2]], released(both) | _ratio(both, left))
    return Outcome(names, survey.rows, layers, rules, min_count=survey.threshold)


def _ratio(both: Estimates, left: Estimates) -> dict[str, Array]:
    confidence = (both.mean / left.mean).clip(0, 1)
    margin = np.hypot(margins(both), confidence * margins(left)) / left.mean
    ends = {"confidence": 0, "confidence_low": -margin, "confidence_high": margin}
    return {name: (confidence + end).clip(0, 1) for name, end in ends.items()}


def _column(tree: Sequence[Layer], name: str) -> Array:
    return np.concatenate([np.zeros(0), *(layer.numbers[name] for layer in tree)])


def _confidence(job: Job) -> Fraction:
    return job.min_confidence or DEFAULT_CONFIDENCE
