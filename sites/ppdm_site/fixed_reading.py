"""Noise hides one row only if that row cannot change how the others are read."""

from pathlib import Path

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError


def left_to_detection(path: str | None, description: Dataset) -> list[str]:
    """The options that the rows would settle. A database has no path."""
    needed = {"layout"}.union(*(_detected_in(file, description) for file in _files(path)))
    options = ("layout", "separator", "header", "skip_rows", "decimal_comma")
    return [name for name in options if name in needed and getattr(description, name) is None]


def _files(path: str | None) -> list[Path]:
    from ppdm_mpc.data.read import files_of

    try:
        return files_of(path) if path else []
    except InputError:  # it may be there by the time of a job
        return [Path(path or "")]


def _detected_in(file: Path, description: Dataset) -> tuple[str, ...]:
    from ppdm_mpc.data.heading import needs_columns
    from ppdm_mpc.data.read import SELF_DESCRIBING, WORKBOOKS
    from ppdm_mpc.data.text import suffix_of

    suffix = suffix_of(file)
    is_fimi = description.separator in (None, " ") and description.header is None
    if suffix == ".dat" and is_fimi and not needs_columns(description, False):
        return ()
    if suffix in SELF_DESCRIBING or description.query or description.layout == "utility":
        return ()
    found = ("header", "skip_rows") + ("separator",) * (suffix not in WORKBOOKS)
    has_numbers = description.layout in ("table", "onehot") or description.where
    if (has_numbers or description.quantity) and (
        suffix in WORKBOOKS or description.separator == ";"
    ):
        return (*found, "decimal_comma")
    return found
