"""A question put to a finished result. It needs no new job, and no site hears of it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any

from ppdm_mpc import item_lists
from ppdm_mpc.errors import InputError
from ppdm_mpc.options import Option, build, exact, flag, switch, texts, whole

Bound = tuple[str, str, Fraction]  # a measure, one of < <= > >=, and a number

MOST_RULES = 10_000_000

_BOUND = re.compile(r"\s*(\w+)\s*([<>]=?)(.*)", re.S)
_SIGNS = {"min": ">=", "max": "<="}


def _bounds(value: object) -> tuple[Bound, ...]:
    bounds = []
    for text in texts(value):
        if not (match := _BOUND.fullmatch(text)):
            raise ValueError("write a measure, one of < <= > >=, and a number: 'lift>=2'.")
        bounds.append((match[1].lower(), match[2], exact(match[3])))
    return tuple(bounds)


def measure_names(value: object) -> tuple[str, ...]:
    return tuple(name for text in texts(value) for name in text.lower().replace(",", " ").split())


def _items(description: str) -> Option:
    return Option(description, item_lists.names, "ITEM", repeats=True)


def _measures(description: str) -> Option:
    return Option(description, measure_names, "MEASURE", repeats=True)


@dataclass(frozen=True, kw_only=True)
class Query:
    """Make one with `Query.of(min_confidence=0.5, ...)`. Thresholds are inclusive and exact."""

    min_confidence: Annotated[
        Fraction | None, Option("The least confidence; by default, the job's.", exact, "SHARE")
    ] = None
    min_support: Annotated[Fraction | None, Option("The least support.", exact, "SHARE")] = None
    min_count: Annotated[int | None, Option("The least number of rows.", whole, "N")] = None
    min_lift: Annotated[Fraction | None, Option("The least lift.", exact, "LIFT")] = None
    where: Annotated[
        tuple[Bound, ...], Option("A bound on any measure: 'p_value<0.01'.", _bounds, "BOUND", True)
    ] = ()

    max_length: Annotated[int | None, Option("The most items in a rule.", whole, "K")] = None
    require: Annotated[tuple[str, ...], _items("Rules must hold one of these items.")] = ()
    exclude: Annotated[tuple[str, ...], _items("Rules must not hold this item.")] = ()
    antecedent: Annotated[tuple[str, ...], _items("Allow only these on a rule's left.")] = ()
    consequent: Annotated[tuple[str, ...], _items("Allow only these on a rule's right.")] = ()
    antecedent_has: Annotated[tuple[str, ...], _items("The left must hold one of these.")] = ()
    consequent_has: Annotated[tuple[str, ...], _items("The right must hold one of these.")] = ()
    across_sites: Annotated[bool, Option("Vertical: only rules that span sites.", switch)] = False

    non_redundant: Annotated[
        bool, Option("Drop a rule if one with less on its left is as confident.", switch)
    ] = False
    cover: Annotated[bool, Option("Only the rules from which all others follow.", switch)] = False

    measures: Annotated[tuple[str, ...], _measures("Add this measure's column, or 'all'.")] = ()
    sort: Annotated[tuple[str, ...], _measures("Put the best by this measure first.")] = ()
    reverse: Annotated[bool, Option("Put the worst first.", switch)] = False
    top: Annotated[int | None, Option("Keep the best K rules.", whole, "K")] = None
    max_rules: Annotated[int, Option("Stop if there would be more.", whole, "N")] = MOST_RULES

    @classmethod
    def of(cls, **options: Any) -> "Query":
        """Besides the fields, this takes `min_` and `max_` before the name of any measure."""
        where = list(texts(options.pop("where", None) or ()))
        for name in list(options):
            side, _, measure = name.partition("_")
            if side in _SIGNS and name not in cls.__dataclass_fields__:
                value = options.pop(name)
                where += [f"{measure}{_SIGNS[side]}{value}"] * (value is not None)
        return build(cls, options | {"where": where})

    def __post_init__(self) -> None:
        for name in ("min_confidence", "min_support"):
            if not 0 <= (share := getattr(self, name) or 0) <= 1:
                hint = f" For {float(share):g} percent, write {float(share):g}%." * (share > 1)
                raise InputError(f"{flag(name)} must be from 0 to 1, not {float(share):g}.{hint}")
        for name in ("min_count", "max_length", "top", "max_rules"):
            if (value := getattr(self, name)) is not None and not 0 < value < 2**60:
                raise InputError(f"{flag(name)} must be above 0 and below 2^60.")
        if self.cover and self.non_redundant:
            raise InputError("Give --cover or --non-redundant, not both: each condenses the rules.")

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """Every bound on a measure, but for the one on confidence, which guides the search."""
        least = {"support": self.min_support, "count": self.min_count, "lift": self.min_lift}
        given = ((name, ">=", Fraction(v)) for name, v in least.items() if v is not None)
        return (*given, *self.where)

    @property
    def order(self) -> tuple[str, ...]:
        return self.sort or (("confidence", "count") if self.top or self.reverse else ())


def too_many(limit: int = MOST_RULES) -> str:
    return (
        f"There are more than {limit:,} rules. Raise --min-confidence; or, in ppdm rules, narrow "
        "them with --top, --cover, --max-length or --consequent, or raise --max-rules."
    )
