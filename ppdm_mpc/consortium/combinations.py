"""The one table of what does not go together. Every pair that is not in it works."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

from ppdm_mpc.errors import InputError
from ppdm_mpc.job import Job
from ppdm_mpc.options import flag


@dataclass(frozen=True)
class Clash:
    """None of `these` goes with any of `those`. Options are named as on the command line."""

    these: tuple[str, ...]
    those: tuple[str, ...]
    reason: str


_HORIZONTAL, _VERTICAL, _STAR = (f"--partition {p}" for p in ("horizontal", "vertical", "star"))
_PAILLIER, _OT = "--protocol paillier", "--protocol ot"
_COUNTS, _PATTERNS, _NOISY = (f"--release {r}" for r in ("counts", "patterns", "noisy"))
_CLOSED, _MAXIMAL = "--target closed", "--target maximal"
_UTILITY = ("--min-utility", "--max-count")
_NOISE = ("--epsilon", "--delta", "--top-rules", "--rule-method")
_SIDES = ("--antecedent", "--consequent")

CLASHES = (
    Clash((_PAILLIER,), (_HORIZONTAL,), "Paillier multiplies columns, and these sites add counts"),
    Clash((_PAILLIER, _OT), (_STAR,), "a star's keys are joined with dealt permutations"),
    Clash(("--key",), (_HORIZONTAL, _VERTICAL, _PAILLIER, _OT), "only a star has keys"),
    Clash(_NOISE, (_COUNTS, _PATTERNS), "only a noisy release has noise"),
    Clash(
        (_NOISY, *_NOISE),
        (_STAR, "--key"),
        "one row of a dimension stands behind any number of facts, so no noise can hide it",
    ),
    Clash(
        (_CLOSED, "--top-k", "--negative", "--item-supports"),
        (_PATTERNS, _NOISY, *_NOISE),
        "exact counts are needed",
    ),
    Clash(
        ("--taxonomy",),
        (_NOISY, *_NOISE),
        "a row would spend its share of the budget again on each item's groups",
    ),
    Clash(
        ("--top-rules", "--rule-method"),
        (_VERTICAL, "--sequences", _MAXIMAL),
        "top rules are sampled from whole, unordered rows",
    ),
    Clash(
        ("--bins",),
        (_NOISY, *_NOISE),
        "joint quantiles look at the data without noise; give agreed edges",
    ),
    Clash(
        ("--sequences", *_UTILITY),
        (_VERTICAL, _STAR, "--key", _PAILLIER),
        "a row's order and worth are known only to a site that holds all of it",
    ),
    Clash(_UTILITY, (_NOISY, *_NOISE), "a row's worth has no public bound to scale the noise to"),
    Clash(
        _UTILITY,
        ("--top-k", "--item-supports", "--taxonomy", "--sequences", _CLOSED, _MAXIMAL),
        "a utility job ranks plain itemsets by worth, not by count",
    ),
    Clash(
        _UTILITY,
        ("--min-confidence", "--negative", *_SIDES),
        "rules need the counts of subsets, which a utility job does not open",
    ),
    Clash(
        ("--sequences",),
        ("--item-supports", "--taxonomy", "--negative"),
        "only itemsets have them",
    ),
    Clash(
        ("--require",), ("--sequences", *_UTILITY), "only the search for frequent itemsets has it"
    ),
    Clash(("--top-k",), ("--item-supports",), "top k finds one threshold for all items"),
    Clash(
        ("--negative",),
        ("--require", "--item-supports", "--top-k"),
        "a negative rule starts from all the itemsets that reach one given threshold",
    ),
    Clash(("--min-support",), ("--min-count",), "they are two ways to give one threshold"),
)

_REASONS = {
    frozenset((this, that)): clash.reason
    for clash in reversed(CLASHES)
    for this in clash.these
    for that in clash.those
}


def clash_between(this: str, that: str) -> str:
    """Why two options do not go together, or nothing if they do."""
    return _REASONS.get(frozenset((this, that)), "")


def check_combination(job: Job, data: object = None) -> None:
    """Refuse options that do not go together. `data` is the description of a data set."""
    used = [*_in_use(job), *(_in_use(data) if data else ())]
    for place, this in enumerate(used):
        for that in used[:place]:
            if reason := clash_between(this, that):
                raise InputError(f"{this} does not go with {that}: {reason}. Leave one out.")


def obstacles(job: Job) -> dict[str, str]:
    """The protocols and releases that the job's other options rule out, with the reasons."""
    ways = (_PAILLIER, _OT, _COUNTS, _PATTERNS, _NOISY)
    return {
        way.split()[1]: f"does not go with {option}: {reason}"
        for option in reversed(list(_in_use(job)))
        for way in ways
        if (reason := clash_between(way, option))
    }


def _in_use(options: object) -> Iterator[str]:
    for field in fields(options):  # type: ignore[arg-type]
        value = getattr(options, field.name)
        if field.name in ("partition", "protocol", "release", "target"):
            if value:
                yield f"{flag(field.name)} {value}"
        elif value != field.default:
            yield flag(field.name)
