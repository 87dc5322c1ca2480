"""Numbers and users' text, as people should read them."""

from collections.abc import Iterable
from difflib import get_close_matches


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Three digits, but never a claim of 100% for less."""
    return f"{99.9 if 0.999 < share < 1 else 100 * float(share):.3g}%"


def size(n_bytes: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if n_bytes >= scale:
            return f"{n_bytes / scale:,.1f} {unit}"
    return counted(n_bytes, "byte")


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def cell(value: object) -> str:
    """A value of a result's table, to read and not to compute with."""
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The remedy for an unknown option: the nearest name, or `otherwise`, or all the names."""
    known = list(known)
    if near := get_close_matches(name, known, 1):
        return f"Did you mean {near[0]}?"
    return otherwise or f"Choose from {', '.join(known)}."
