"""A result's tables as CSV, as Parquet, and as mlxtend's frames."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.output import PathLike, whole_folder
from ppdm_mpc.results import itemsets
from ppdm_mpc.results.query import Query, too_many
from ppdm_mpc.results.spelling import Spelling, as_json, as_lists

if TYPE_CHECKING:
    import pandas as pd

    from ppdm_mpc.results.result import Result

Rows = Callable[[slice, Spelling], pl.DataFrame]  # some rows of a table, with items spelled so

_ROWS_AT_ONCE = 1 << 19
MLXTEND_MEASURES = (
    *("antecedent_support", "consequent_support", "support", "confidence", "lift"),
    *("representativity", "leverage", "conviction", "zhangs_metric", "jaccard"),
    *("certainty", "kulczynski"),
)


def write_csv(table: Rows, total: int, file: Path) -> None:
    with file.open("wb") as stream:
        for start in range(0, max(total, 1), _ROWS_AT_ONCE):
            rows = table(slice(start, start + _ROWS_AT_ONCE), as_json)
            rows.write_csv(stream, include_header=not start)


def write_parquet(table: Rows, total: int, file: Path) -> None:
    table(slice(total), as_lists).write_parquet(file)


def write_tables(
    result: "Result", folder: Path, write: Callable[[Rows, int, Path], None], suffix: str
) -> None:
    """The itemsets, and the rules if the job has any."""
    nodes, rules = result.listed, result.job_rules
    write(
        lambda part, how: itemsets.table(result.patterns, result.job, nodes[part], (), how),
        len(nodes),
        folder / f"itemsets{suffix}",
    )
    if rules is not None:
        write(
            lambda part, how: result.rulebook.table(rules[part], Query(), how),
            len(rules),
            folder / f"rules{suffix}",
        )


def to_parquet(result: "Result", folder: PathLike) -> Path:
    with whole_folder(folder, "Parquet export") as draft:
        write_tables(result, draft, write_parquet, ".parquet")
    if result.too_many_rules:
        raise LimitError(f"{too_many()} The itemsets are saved.")
    return Path(folder)


def mlxtend_itemsets(result: "Result") -> "pd.DataFrame":
    _check(result)
    found = result.frequent()
    return _pandas({"support": found["support"], "itemsets": found["items"]})


def mlxtend_rules(result: "Result", **options: Any) -> "pd.DataFrame":
    """Negative rules are left out, since mlxtend's frame has no way to mark them."""
    _check(result)
    rules = result.rules(**options | {"measures": MLXTEND_MEASURES})
    if result.job.negative:
        rules = rules.filter(~pl.col("negated"))
    sides = {"antecedents": rules["antecedent"], "consequents": rules["consequent"]}
    measures = {name.replace("_support", " support"): rules[name] for name in MLXTEND_MEASURES}
    return _pandas(sides | measures)


def _check(result: "Result") -> None:
    itemsets.need_numbers(result.job, "mlxtend's frame")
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
