"""A result in other tools' formats."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.output import PathLike, whole_folder
from ppdm_mpc.results.itemsets import need_numbers
from ppdm_mpc.results.query import Query

if TYPE_CHECKING:
    import pandas as pd

    from ppdm_mpc.results.result import Result

_MLXTEND_MEASURES = (
    *("antecedent_support", "consequent_support", "support", "confidence", "lift"),
    *("representativity", "leverage", "conviction", "zhangs_metric", "jaccard"),
    *("certainty", "kulczynski"),
)


def to_parquet(result: "Result", folder: PathLike) -> Path:
    rules = result.job_rules
    if isinstance(rules, LimitError):
        raise LimitError(f"{rules} The itemsets alone are result.itemsets.write_parquet(FILE).")
    with whole_folder(folder, "Parquet export") as draft:
        result.itemsets.write_parquet(draft / "itemsets.parquet")
        if rules is not None:
            result.rulebook.table(rules, Query()).write_parquet(draft / "rules.parquet")
    return Path(folder)


def mlxtend_itemsets(result: "Result") -> "pd.DataFrame":
    _check(result)
    itemsets = result.frequent()
    return _pandas({"support": itemsets["support"], "itemsets": itemsets["items"]})


def mlxtend_rules(result: "Result", **options: Any) -> "pd.DataFrame":
    """Negative rules are left out, since mlxtend's frame has no way to mark them."""
    _check(result)
    rules = result.rules(**options | {"measures": _MLXTEND_MEASURES})
    if result.job.negative:
        rules = rules.filter(~pl.col("negated"))
    sides = {"antecedents": rules["antecedent"], "consequents": rules["consequent"]}
    measures = {name.replace("_support", " support"): rules[name] for name in _MLXTEND_MEASURES}
    return _pandas(sides | measures)


def _check(result: "Result") -> None:
    need_numbers(result.job, "mlxtend's frame")
    if result.job.sequences:
        raise InputError("mlxtend's frames hold sets, which would lose the order of a sequence.")


def _pandas(columns: dict[str, pl.Series]) -> "pd.DataFrame":
    try:
        import pandas as pd
    except ImportError:
        raise InputError("mlxtend's frames are pandas frames. Install pandas first.") from None
    return pd.DataFrame(
        {
            name: pd.Series(map(frozenset, column.to_list()), dtype=object)
            if column.dtype.is_nested()
            else column.to_numpy()
            for name, column in columns.items()
        }
    )
