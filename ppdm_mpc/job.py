"""A job: the question that the analyst signs. Every party knows all of it."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Annotated, Any, Literal

from ppdm_mpc import item_lists
from ppdm_mpc.errors import InputError
from ppdm_mpc.options import Option, build, choice, exact, flag, switch, texts, whole

Partition = Literal["horizontal", "vertical", "star"]
ProtocolName = Literal["masking", "paillier", "ot"]
Release = Literal["counts", "patterns", "noisy"]

MOST_SITES = 50


def _count(description: str, metavar: str = "N") -> Option:
    return Option(description, whole, metavar)


def _items(description: str) -> Option:
    return Option(description, item_lists.names, "ITEM", repeats=True)


@dataclass(frozen=True, kw_only=True)
class Job:
    """Make one with `Job.of(min_support="1%", ...)`. Thresholds are inclusive and exact."""

    dataset: Annotated[str, Option("The data set that the sites published.", str, "NAME")] = "data"
    partition: Annotated[
        Partition,
        choice("Whether sites hold rows, columns or a star.", "horizontal", "vertical", "star"),
    ] = "horizontal"
    key: Annotated[
        tuple[str, ...],
        Option("Star: a dimension's key, as COLUMN or FACT=DIMENSION.", texts, "COLUMN", True),
    ] = ()
    protocol: Annotated[
        ProtocolName | None,
        choice("By default, the fastest that is safe.", "masking", "paillier", "ot"),
    ] = None
    release: Annotated[
        Release | None,
        choice("By default, the fullest exact one that is safe.", "counts", "patterns", "noisy"),
    ] = None

    min_support: Annotated[
        Fraction | None, Option("The least share of rows, as 0.01 or 1%.", exact, "SHARE")
    ] = None
    min_count: Annotated[int | None, _count("The least number of rows.")] = None
    top_k: Annotated[int | None, _count("The K most frequent itemsets, with ties.", "K")] = None
    item_supports: Annotated[
        tuple[tuple[str, Fraction], ...],
        Option("Items with a minimum support of their own.", item_lists.item_supports, "CSV"),
    ] = ()
    min_confidence: Annotated[
        Fraction | None, Option("Find the rules that are this confident.", exact, "SHARE")
    ] = None
    negative: Annotated[bool, Option("Find rules X -> not Y too.", switch)] = False
    target: Annotated[
        Literal["all", "closed", "maximal"],
        choice("Which itemsets to list.", "all", "closed", "maximal"),
    ] = "all"
    sequences: Annotated[bool, Option("Rows and patterns are ordered.", switch)] = False

    max_length: Annotated[int | None, _count("The most items in an itemset.", "K")] = None
    require: Annotated[tuple[str, ...], _items("Itemsets must hold one of these items.")] = ()
    exclude: Annotated[tuple[str, ...], _items("Leave this item out of the job.")] = ()
    antecedent: Annotated[tuple[str, ...], _items("Allow only these on a rule's left.")] = ()
    consequent: Annotated[tuple[str, ...], _items("Allow only these on a rule's right.")] = ()
    catalogue: Annotated[
        tuple[str, ...], Option("The public items, one a line.", item_lists.catalogue, "FILE")
    ] = ()
    taxonomy: Annotated[
        tuple[tuple[str, str], ...],
        Option("Each item, then its ever wider groups.", item_lists.taxonomy, "CSV"),
    ] = ()

    min_utility: Annotated[
        Fraction | None, Option("Find the itemsets that are worth this much.", exact, "U")
    ] = None
    max_count: Annotated[int | None, _count("Keep valuable itemsets in at most N rows.")] = None

    epsilon: Annotated[Fraction | None, Option("Noisy: the privacy loss.", exact, "E")] = None
    delta: Annotated[Fraction | None, Option("Noisy: allow Gaussian noise.", exact, "D")] = None
    top_rules: Annotated[int | None, _count("Noisy: sample K confident rules.", "K")] = None
    rule_method: Annotated[
        Literal["itemsets", "hcr-mine", "hcr-bins", "hcr-plus"] | None,
        choice("Noisy: how to find top rules.", "itemsets", "hcr-mine", "hcr-bins", "hcr-plus"),
    ] = None

    key_bits: Annotated[int, _count("Paillier: the key's size.", "BITS")] = 3072
    link_speed: Annotated[int, _count("Megabits a second, to pick a protocol.", "MBIT")] = 1000
    max_itemsets: Annotated[int, _count("Stop if the result would be larger.")] = 5_000_000

    @classmethod
    def of(cls, **options: Any) -> "Job":
        return build(cls, options)

    def __post_init__(self) -> None:
        # Decoding calls this too, so a site checks a received job as the analyst's own code did.
        self._check_ranges()
        self._check_companions()

    def threshold(self, transactions: int) -> int:
        """The least count of a frequent itemset among that many rows."""
        if self.min_support is None:
            return self.min_count or 1
        return in_rows(self.min_support, transactions)

    def _check_ranges(self) -> None:
        shares = [("min_support", self.min_support), ("min_confidence", self.min_confidence)]
        for name, share in [*shares, *(("item_supports", s) for _, s in self.item_supports)]:
            if share is not None and not 0 < share <= 1:
                raise InputError(
                    f"{flag(name)} must be above 0 and at most 1, not {float(share):g}."
                    + _other_readings(name, share)
                )
        for name in _POSITIVE:
            if (value := getattr(self, name)) is not None and not 0 < value < 2**60:
                raise InputError(f"{flag(name)} must be above 0 and below 2^60.")
        if self.delta is not None and not 0 < self.delta < 1:
            raise InputError("--delta must be above 0 and below 1; 1e-6 is usual.")
        if not 2048 <= self.key_bits <= 8192 or self.key_bits % 256:
            raise InputError("--key-bits must be a multiple of 256 from 2048 to 8192.")

    def _check_companions(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise InputError("Give --min-support or --min-count, not both.")
        if not any(getattr(self, name) for name in _THRESHOLDS):
            raise InputError("Give a threshold, such as --min-support 1% or --min-count 50.")
        for name, companion in _NEEDS:
            if getattr(self, name) and not getattr(self, companion):
                raise InputError(f"{flag(name)} needs {flag(companion)} too.")
        if self.release == "noisy" and not (self.epsilon and self.catalogue):
            raise InputError("--release noisy needs --epsilon, and a --catalogue of the items.")
        if self.epsilon and self.release != "noisy":
            raise InputError("--epsilon only protects a noisy release. Add --release noisy.")
        if (self.partition == "star") != bool(self.key):
            raise InputError("--partition star goes with a --key for each dimension table.")


def in_rows(support: Fraction, transactions: int) -> int:
    return max(1, ceil(support * transactions))


_THRESHOLDS = ("min_support", "min_count", "top_k", "min_utility", "top_rules")
_POSITIVE = (
    *("min_count", "top_k", "max_length", "min_utility", "max_count"),
    *("epsilon", "top_rules", "link_speed", "max_itemsets"),
)
_NEEDS = (
    ("max_count", "min_utility"),
    ("delta", "epsilon"),
    ("top_rules", "epsilon"),
    ("rule_method", "top_rules"),
    ("negative", "min_confidence"),
)


def _other_readings(name: str, share: Fraction) -> str:
    readings = [f" For {float(share):g} percent, write {float(share):g}%."] * (1 < share <= 100)
    if name == "min_support" and share > 1 and share.denominator == 1:
        readings.append(f" For {share} rows, write --min-count {share}.")
    return "".join(readings)
