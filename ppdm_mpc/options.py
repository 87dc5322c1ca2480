"""Options are declared once, as fields, and serve the API, the command line and TOML alike."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar, get_type_hints

from ppdm_mpc.errors import InputError
from ppdm_mpc.wording import did_you_mean

T = TypeVar("T")

_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})(e[+-]?\d{1,2})?", re.I | re.A)
_RATIO = re.compile(r"\d{1,30}/[1-9]\d{0,29}", re.A)
_MOST_ROWS_IN_A_RATIO = 1 << 26  # up to here, no two ratios round to the same float


@dataclass(frozen=True)
class Option:
    """Annotates a field. `parse` takes what a user gave, and raises `ValueError` with a remedy."""

    help: str
    parse: Callable[[Any], Any]
    metavar: str | None = None  # None for a switch, which takes no value on the command line
    repeats: bool = False  # whether the command line takes it several times


@cache
def options_of(kind: type) -> dict[str, Option]:
    hints = get_type_hints(kind, include_extras=True).items()
    notes = ((name, note) for name, hint in hints for note in getattr(hint, "__metadata__", ()))
    return {name: note for name, note in notes if isinstance(note, Option)}


def flag(name: str) -> str:
    """An option's name on the command line, which is also how messages call it."""
    return "--" + name.replace("_", "-")


def build(kind: type[T], given: Mapping[str, Any]) -> T:
    """Make a value from options as users give them. None stands for the default."""
    declared: type = kind
    options, values = options_of(declared), {}
    for name, value in given.items():
        if name not in options:
            remedy = did_you_mean(name, options)
            raise InputError(f"There is no option {name}. {remedy}")
        if value is not None:
            try:
                values[name] = options[name].parse(value)
            except InputError:
                raise
            except (ValueError, TypeError) as error:
                raise InputError(f"{flag(name)} cannot be {value!r:.80}: {error}") from None
    return kind(**values)


def exact(value: object) -> Fraction:
    """A number as it is written in decimal, so that 0.07 is 7/100. `1%` and `2/3` work too."""
    if isinstance(value, float) and 0 < value < 1:
        # A computed share such as 7 / 60 prints a little above itself, and would ask for 8 rows.
        ratio = Fraction(value).limit_denominator(_MOST_ROWS_IN_A_RATIO)
        if float(ratio) == value:
            return ratio
    text = str(value).strip()
    if _RATIO.fullmatch(text):
        return Fraction(text)
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits):
        raise ValueError("give a number, such as 0.05 or 5%.")
    return Fraction(Decimal(digits)) / (100 if text.endswith("%") else 1)


def whole(value: object) -> int:
    text = str(value).strip()
    if not _NUMBER.fullmatch(text) or exact(text).denominator != 1:
        raise ValueError("give a whole number.")
    return int(exact(text))


def switch(value: object) -> bool:
    if value not in (True, False):
        raise ValueError("give true or false.")
    return bool(value)


def texts(value: object) -> tuple[str, ...]:
    """One text or several. A string is one, and is never taken letter by letter."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (_text(value),)
    if hasattr(value, "columns") and hasattr(value, "to_numpy"):  # a frame iterates over its header
        if len(value.columns) != 1:
            raise ValueError("give one column of the frame.")
        return tuple(map(_text, value.to_numpy().ravel()))
    return tuple(map(_text, value))


def _text(value: object) -> str:
    """The float 7.0 is `7`, as it is in the data."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def choice(description: str, *choices: str) -> Option:
    def parse(value: object) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"choose from {', '.join(choices)}.")
        return str(value).lower()

    return Option(description, parse, "|".join(choices))
