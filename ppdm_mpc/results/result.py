"""A finished job, as the analyst holds it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ppdm_mpc import item_lists
from ppdm_mpc.arrays import Counts
from ppdm_mpc.errors import LimitError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.mining.patterns import Patterns
from ppdm_mpc.options import texts
from ppdm_mpc.output import PathLike
from ppdm_mpc.record import Record
from ppdm_mpc.results import itemsets
from ppdm_mpc.results.query import Query, measure_names

if TYPE_CHECKING:
    import pandas as pd

    from ppdm_mpc.mining.rules import RuleSet
    from ppdm_mpc.results.rulebook import Rulebook

Names = str | Iterable[str]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Itemsets, and the rules that follow from them. No method runs a job or contacts a site."""

    outcome: Outcome
    record: Record

    @property
    def job(self) -> Job:
        return self.record.job

    @property
    def transactions(self) -> int:
        return int(self.outcome.transactions)

    @property
    def owners(self) -> dict[str, str]:
        """In a vertical job, the site of each item."""
        return dict(zip(self.outcome.names, self.outcome.owners or (), strict=False))

    @cached_property
    def itemsets(self) -> pl.DataFrame:
        """The itemsets of the job's target, by length and then by name: items, count, support."""
        return itemsets.table(self.patterns, self.job, self.listed)

    def frequent(self, measures: Names = ()) -> pl.DataFrame:
        """All the itemsets, whatever the job's target. The measures are all_confidence and bond."""
        return self._itemsets("all", measures)

    def closed(self, measures: Names = ()) -> pl.DataFrame:
        """The itemsets with no superset that is as frequent."""
        return self._itemsets("closed", measures)

    def maximal(self, measures: Names = ()) -> pl.DataFrame:
        """The itemsets with no superset in the result."""
        return self._itemsets("maximal", measures)

    def rules(self, min_confidence: object = None, **options: Any) -> pl.DataFrame:
        """The rules that are this confident: by default as the job asked, or else all of them.

        The options are the fields of `Query`, and `min_` or `max_` before any measure's name:
        `rules(0.5, consequent="milk", min_lift=2, sort="lift", top=10)`.
        """
        return self.answer(Query.of(min_confidence=min_confidence, **options))

    def answer(self, query: Query) -> pl.DataFrame:
        return self.rulebook.table(self.rulebook.select(query), query)

    def covered_by(self, antecedent: Names, consequent: Names) -> pl.DataFrame:
        """The rules that this one covers, itself included: all are as frequent and as confident."""
        sides = item_lists.names(antecedent), item_lists.names(consequent)
        return self.rulebook.table(self.rulebook.covered_by(*sides), Query())

    def recommend(self, basket: Names, top: int | None = 10, **options: Any) -> pl.DataFrame:
        """The items to add to a basket, best first, each with its best rule. Options as `rules`."""
        query = Query.of(top=top, **options)
        rules = self.rulebook.table(self.rulebook.for_basket(texts(basket), query), query)
        item = pl.col("consequent").list.first().alias("item")
        return rules.select(item, pl.exclude("consequent", "negated"))

    def save(self, folder: PathLike) -> Path:
        """Write itemsets.csv, rules.csv, run.json and report.html: all of them, or none."""
        from ppdm_mpc.results.folder import save

        return save(self, folder)

    def to_parquet(self, folder: PathLike) -> Path:
        """Write itemsets.parquet, and rules.parquet if the job asked for rules."""
        from ppdm_mpc.results.export import to_parquet

        return to_parquet(self, folder)

    def to_mlxtend(self) -> "pd.DataFrame":
        """The frame that mlxtend's `fpgrowth` gives, and its `association_rules` takes."""
        from ppdm_mpc.results.export import mlxtend_itemsets

        return mlxtend_itemsets(self)

    def rules_to_mlxtend(self, min_confidence: object = None, **options: Any) -> "pd.DataFrame":
        """The frame that mlxtend's `association_rules` gives. Options as `rules`."""
        from ppdm_mpc.results.export import mlxtend_rules

        return mlxtend_rules(self, min_confidence=min_confidence, **options)

    def summary(self) -> str:
        """What was found, what it cost, and who learned what. It is safe to print."""
        from ppdm_mpc.results.summary import as_text

        return as_text(self)

    def __repr__(self) -> str:
        from ppdm_mpc.results.summary import found

        return f"<Result: {found(self)}>"

    def _repr_html_(self) -> str:
        from ppdm_mpc.results.briefing import notebook_view

        return notebook_view(self)

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(self.outcome, self.job.sequences)

    @cached_property
    def listed(self) -> Counts:
        """The nodes behind `itemsets`."""
        return itemsets.listed(self.patterns, self.job, self.job.target)

    @cached_property
    def rulebook(self) -> "Rulebook":
        from ppdm_mpc.results.rulebook import Rulebook  # only now is Numba worth its import

        return Rulebook(self.patterns, self.job)

    @cached_property
    def job_rules(self) -> "RuleSet | None":
        """The rules that the job asked for, unless it asked for none or they are too many."""
        if self.job.min_confidence is not None or self.outcome.rules is not None:
            with suppress(LimitError):
                return self.rulebook.select(Query())
        return None

    @property
    def too_many_rules(self) -> bool:
        return self.job.min_confidence is not None and self.job_rules is None

    def _itemsets(self, target: str, measures: Names) -> pl.DataFrame:
        nodes = itemsets.listed(self.patterns, self.job, target)
        return itemsets.table(self.patterns, self.job, nodes, measure_names(measures))
