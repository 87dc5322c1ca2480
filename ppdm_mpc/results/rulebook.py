"""Answers queries for rules: search, filter, condense, sort and tabulate, in bounded batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import polars as pl

from ppdm_mpc import item_lists
from ppdm_mpc.arrays import Array, Flags
from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining import rules as mining
from ppdm_mpc.mining.lattice import subsets
from ppdm_mpc.mining.patterns import ABSENT, Patterns
from ppdm_mpc.mining.rules import RuleSet, Search
from ppdm_mpc.results.cells import Cells, Census
from ppdm_mpc.results.itemsets import need_exact_sets, need_numbers
from ppdm_mpc.results.measures import MEASURES, USUAL, Measure, named
from ppdm_mpc.results.query import Bound, Query, too_many
from ppdm_mpc.results.spelling import Spelling, as_lists, flags, places


@dataclass(frozen=True, eq=False)
class Rulebook:
    patterns: Patterns
    job: Job

    @cached_property
    def census(self) -> Census:
        return Census(self.patterns, self.job.release == "noisy", self.job.negative)

    def select(self, query: Query, within: Search | None = None) -> RuleSet:
        """The rules that the query asks for, out of those that `within` allows."""
        self._check(query)
        batches = self._candidates(query, self._search(query, within))
        if query.non_redundant:
            # Before the bounds: a simpler rule makes another redundant even if it misses them.
            batches = iter([self._non_redundant(_gathered(batches, query))])
        batches = (self._bounded(batch, query.bounds) for batch in batches)
        if query.cover:
            broadest = [mining.broadest(self.patterns, b[~b.negated]) for b in batches]
            batches = iter([mining.cover(self.patterns, RuleSet.join(broadest))])
        if query.top and query.top <= query.max_rules:
            kept: list[RuleSet] = []
            for batch in batches:
                kept.append(batch)
                if sum(map(len, kept)) > 2 * query.top:
                    kept = [self.ranked(RuleSet.join(kept), query)]
            return self.ranked(RuleSet.join(kept), query)
        return self.ranked(_gathered(batches, query), query)

    def ranked(self, rules: RuleSet, query: Query) -> RuleSet:
        """The query's `top` rules in its order. Ties stay as they came, and nulls go last."""
        if not query.order:
            return rules
        if query.top and len(rules) > query.top:
            leading = self._rank(rules, query.order[0], query)
            rules = rules[~(leading > np.partition(leading, query.top - 1)[query.top - 1])]
        keys = [self._rank(rules, name, query) for name in reversed(query.order)]
        return rules[np.lexsort(keys)[: query.top]]

    def table(self, rules: RuleSet, query: Query, spelling: Spelling = as_lists) -> pl.DataFrame:
        columns = {
            "antecedent": spelling(self.patterns, rules.antecedent),
            "consequent": spelling(self.patterns, rules.consequent),
        }
        if self.job.negative:
            columns["negated"] = pl.Series(rules.negated)
        cells = Cells(self.census, rules)
        numbers = {measure.name: measure.of(cells) for measure in self._columns(query)}
        for name, values in (numbers | (cells.intervals() if self.census.noisy else {})).items():
            column = pl.Series(values, nan_to_null=True)
            columns[name] = column.cast(pl.Int64) if name.startswith("count") else column
        return pl.DataFrame(columns)

    def covered_by(self, antecedent: Sequence[str], consequent: Sequence[str]) -> RuleSet:
        """The rules within this one's items whose antecedents are no more frequent than its own."""
        self._check(Query(cover=True))
        patterns = self.patterns
        left, right = places(patterns, antecedent), places(patterns, consequent)
        x, xy = patterns.find(left), patterns.find(left + right)
        named_all = len(left) == len(antecedent) > 0 and len(right) == len(consequent) > 0
        if not named_all or {*left} & {*right} or ABSENT in (x, xy) or patterns.count[x] < 0:
            raise InputError("The result holds no such rule. Give both sides of one of its rules.")
        inside = self._marked(subsets(patterns, np.unique(left + right).astype(np.int32)))
        rarer = patterns.count <= patterns.count[x]
        rules = self.select(
            Query(min_confidence=Fraction(0)), Search(Fraction(0), inside, rarer, inside)
        )
        return rules[~rules.negated]

    def for_basket(self, basket: Sequence[str], query: Query) -> RuleSet:
        """For each item that could join the basket, the best rule that leads to it."""
        patterns = self.patterns
        basket = [name for text in basket for name in item_lists.names(text)]  # keeps their order
        items = np.array(places(patterns, basket), np.int32)
        held = self._marked(subsets(patterns, items if patterns.ordered else np.unique(items)))
        single = patterns.length == 1
        if patterns.ordered:
            within = Search(Fraction(0), held[patterns.parent], held, single)
        else:
            outside = patterns.folded(np.add, (~flags(patterns, basket)).astype(np.int32), 0)
            within = Search(Fraction(0), outside == 1, held, single & ~held)
        order = () if self.job.release == "patterns" else ("confidence", "lift", "count")
        rules = self.select(replace(query, top=None, sort=query.sort or order), within)
        rules = rules[~rules.negated]
        _, best = np.unique(rules.consequent, return_index=True)
        return rules[np.sort(best)[: query.top]]

    def _check(self, query: Query) -> None:
        job = self.job
        if job.release == "patterns" and self.patterns.outcome.rules is None:
            raise InputError(
                "This result was released as patterns, with no counts from which rules could "
                "follow. Run the job again with --min-confidence, which it then tests in secret."
            )
        if query.min_confidence not in (None, job.min_confidence):
            need_numbers(job, f"A confidence other than the job's {float(job.min_confidence or 0)}")
        if query.cover or query.non_redundant:
            need_numbers(job, "Finding a cover" if query.cover else "Finding redundant rules")
        if query.cover and (job.release == "noisy" or job.sequences):
            need_exact_sets(job, "A cover")
        if query.across_sites and self.patterns.outcome.owners is None:
            raise InputError("--across-sites is for vertical jobs, where each item has one site.")
        if query.order:
            need_numbers(job, "Ranking rules")
        self._columns(query)

    def _columns(self, query: Query) -> list[Measure]:
        """The usual measures, those asked for, and those that filter or sort."""
        job = self.job
        asked = [*query.measures, *(name for name, _, _ in query.bounds), *query.sort]
        for name in asked:
            need_numbers(job, f"Measuring rules ({name:.40})")
            if name != "all" and named(name).exact_sets:
                need_exact_sets(job, name)
        if job.release == "patterns":
            return []
        if "all" in query.measures:
            inexact = job.release == "noisy" or job.sequences
            return [m for m in MEASURES.values() if not (inexact and m.exact_sets)]
        return [named(name) for name in dict.fromkeys([*USUAL, *asked])]

    def _search(self, query: Query, within: Search | None) -> Search:
        patterns, job = self.patterns, self.job

        def holding(names: Sequence[str]) -> Flags | bool:
            return not names or patterns.folded(np.logical_or, flags(patterns, names), False)

        def only(names: Sequence[str]) -> Flags | bool:
            return not names or patterns.folded(np.logical_and, flags(patterns, names), True)

        everything = np.ones(len(patterns), np.bool_)
        itemsets = everything & holding(query.require)
        if query.exclude:
            itemsets &= np.logical_not(holding(query.exclude))
        if query.max_length:
            itemsets &= patterns.length <= query.max_length
        if query.across_sites:
            site = np.unique(patterns.outcome.owners or [], return_inverse=True)[1]
            itemsets &= patterns.folded(np.minimum, site, len(site)) < patterns.folded(
                np.maximum, site, 0
            )
        left = everything & only(job.antecedent) & only(query.antecedent)
        right = everything & only(job.consequent) & only(query.consequent)
        left &= holding(query.antecedent_has)
        right &= holding(query.consequent_has)
        if within:
            itemsets &= within.itemsets
            left &= within.antecedents
            right &= within.consequents
        confidence = job.min_confidence if query.min_confidence is None else query.min_confidence
        return Search(
            confidence or Fraction(0), itemsets, left, right, monotone=not self.census.noisy
        )

    def _candidates(self, query: Query, search: Search) -> Iterator[RuleSet]:
        patterns = self.patterns
        if patterns.outcome.rules is not None:
            rules = mining.chosen_by_job(patterns, patterns.outcome.rules)
            sides = search.antecedents[rules.antecedent] & search.consequents[rules.consequent]
            rules = rules[sides & search.itemsets[rules.itemset]]
            if query.min_confidence and self.job.release != "patterns":
                rules = self._bounded(rules, [("confidence", ">=", query.min_confidence)])
            yield rules
            return
        reported = patterns.reported
        yield from mining.generate(patterns, replace(search, itemsets=search.itemsets & reported))
        if self.job.negative:
            # The job opened what rules with one item on the right need, at its own confidence.
            left = search.antecedents & reported
            right = search.consequents & reported & (patterns.length == 1)
            least = max(search.confidence, self.job.min_confidence or 0)
            search = replace(search, confidence=Fraction(least))
            negative = replace(search, antecedents=left, consequents=right, negated=True)
            yield from mining.generate(patterns, negative)

    def _bounded(self, rules: RuleSet, bounds: Sequence[Bound]) -> RuleSet:
        for name, sign, bound in bounds:
            rules = rules[named(name).within(Cells(self.census, rules), sign, bound)]
        return rules

    def _non_redundant(self, rules: RuleSet) -> RuleSet:
        cells = Cells(self.census, rules)
        hits, trials = cells.xy.astype(np.int64), cells.x.astype(np.int64)
        return rules[mining.non_redundant(self.patterns, rules, hits, trials)]

    def _rank(self, rules: RuleSet, name: str, query: Query) -> Array:
        measure = named(name)
        values = (measure.ranked_by or measure.of)(Cells(self.census, rules))
        return values if measure.low_is_best != query.reverse else -values

    def _marked(self, nodes: Array) -> Flags:
        marked = np.zeros(len(self.patterns), np.bool_)
        marked[nodes] = True
        return marked


def _gathered(batches: Iterable[RuleSet], query: Query) -> RuleSet:
    kept, total = [], 0
    for batch in batches:
        kept.append(batch)
        if (total := total + len(batch)) > query.max_rules:
            raise LimitError(too_many(query.max_rules))
    return RuleSet.join(kept)
