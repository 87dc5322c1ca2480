"""Cells as text, numbers and dates. The work is done once for each distinct value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ppdm_mpc.arrays import Flags, Indices
from ppdm_mpc.data.transactions import fold

Numbers = NDArray[np.float64]  # NaN where there is none

NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?$"
_CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?( ?(z|utc|[+-]\d\d:?\d\d))?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
DATE = rf"(?i)^(({_DAY})([ t]{_CLOCK})?|{_CLOCK})$"
_ISO_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f%#z")


@dataclass(frozen=True, eq=False, repr=False)
class Coded:
    """Cell i is `values[codes[i]]`. Values are text, and the first is null."""

    values: pl.Series
    codes: Indices

    @classmethod
    def of(cls, cells: pl.Series) -> "Coded":
        if cells.dtype != pl.String:
            if not cells.dtype.is_numeric():
                return cls.of(as_text(cells))
            distinct = cells.drop_nulls().unique().sort()
            places = distinct.search_sorted(cells).cast(pl.Int32) + 1
            codes = places.to_numpy() * cells.is_not_null().to_numpy()
            return cls(_after_null(as_text(distinct)), codes.astype(np.int32, copy=False))
        # Categories keep their texts only while some column has their type.
        holder = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        coding = (pl.first().cast(holder.dtype).to_physical() + 1).fill_null(0)
        codes = computed(cells.to_frame(), coding).to_numpy(writable=True).view(np.int32)
        used = pl.int_range(codes.max(initial=0), dtype=pl.UInt32, eager=True)
        return cls(_after_null(used.cat.to(holder.dtype, strict=False).cast(pl.String)), codes)

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> "Coded":
        if len(parts) == 1:
            return parts[0]
        merged = cls.of(pl.concat([part.values for part in parts]))
        codes = np.empty(sum(len(part.codes) for part in parts), np.int32)
        value = cell = 0
        for part in parts:
            codes[cell : cell + len(part.codes)] = merged.codes[value:][part.codes]
            value, cell = value + len(part.values), cell + len(part.codes)
        return cls(merged.values, codes)

    def where(self, flags: pl.Series) -> Flags:
        """For each cell, the flag of its value."""
        spread: Flags = flags.fill_null(False).to_numpy()[self.codes]
        return spread


def computed(frame: pl.DataFrame, expression: pl.Expr) -> pl.Series:
    """The expression's values: for many rows, on all cores."""
    if len(frame) < 100_000:
        return frame.select(expression).to_series()
    return frame.lazy().select(expression).collect(engine="streaming").to_series()


def _after_null(values: pl.Series) -> pl.Series:
    return pl.concat([pl.Series([None], dtype=pl.String), values.alias("")], rechunk=True)


def as_text(cells: pl.Series) -> pl.Series:
    """Typed cells as they would be written: the integer 7 and the float 7.0 are both `7`."""
    if cells.dtype.is_float():
        return whole_numbers_bare((cells + 0.0).fill_nan(None).cast(pl.String))
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    return cells.cast(pl.String)


def tidy(texts: pl.Series) -> pl.Series:
    """Text without the differences that nobody can see. What is left empty becomes null."""
    if (texts.str.len_bytes() != texts.str.len_chars()).any():
        texts = texts.str.normalize("NFC").str.replace_many(["\u00a0", "\ufeff"], [" ", ""])
    return blank(texts := texts.str.strip_chars(), texts == "")


def blank(texts: pl.Series, where: pl.Series) -> pl.Series:
    return texts.set(where.fill_null(False), None) if where.any() else texts


def whole_numbers_bare(texts: pl.Series) -> pl.Series:
    """`17850.0`, which pandas writes for any column with a gap, as `17850`."""
    if not texts.str.ends_with(".0").any():
        return texts
    return texts.str.replace(r"^(-?[0-9]+)\.0$", "${1}")


def folded(texts: pl.Series) -> pl.Series:
    """`fold` of each text."""
    lowered = texts.str.to_lowercase()
    grown = (lowered.str.len_chars() != texts.str.len_chars()).arg_true()
    return lowered.scatter(grown, [fold(text) for text in texts[grown]]) if len(grown) else lowered


def numbers(texts: pl.Series, decimal_comma: bool | None = False) -> Numbers:
    """The number that each tidy text spells, as a till or an accountant may write it.

    If `decimal_comma` is None, a lone 1,234 stays unread: in half of the world it is no thousand.
    """
    if decimal_comma:
        texts = _ungrouped(texts, r"\.", r"(\.\d{3})+(,\d*)?").str.replace(",", ".", literal=True)
    if not texts.str.contains(NUMBER).all():
        texts = texts.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)
        texts = texts.str.replace_all(r" ?[$£€¥] ?", "")
        texts = texts.str.replace(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", "-${1}${2}")
        texts = _ungrouped(texts, "[ ']", r"([ ']\d{3})+(\.\d*)?")
        plain = r"(,\d{3})+(\.\d*)?" if decimal_comma is False else r"(,\d{3})+(\.\d+|,\d{3})"
        texts = _ungrouped(texts, ",", plain)
        texts = blank(texts, ~texts.str.contains(NUMBER))
    found: Numbers = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
    found[np.isinf(found)] = np.nan
    return found


def _ungrouped(texts: pl.Series, mark: str, groups: str) -> pl.Series:
    grouped = texts.str.contains(rf"^\D*[1-9]\d{{0,2}}({groups})\D*$").fill_null(False)
    return texts.str.replace_all(mark, "").zip_with(grouped, texts) if grouped.any() else texts


def unread(texts: pl.Series, parsed: Numbers) -> pl.Series:
    """Which texts are there, but gave no number."""
    return texts.is_not_null() & pl.Series(np.isnan(parsed))


def moments(texts: pl.Series, date_format: str | None) -> Numbers:
    """Each date or time of day in seconds. Only year-first dates are read without a format."""
    iso = texts.str.replace(r"^(\d{4})[/.](\d\d?)[/.]", "${1}-${2}-").str.replace("T", " ")
    iso = iso.str.replace(r"^(\d\d?:)", "1970-01-01 ${1}")
    iso = blank(iso, ~iso.str.contains(r"^\d{4}-"))
    found = np.full(len(texts), np.nan)
    given = [(texts, date_format)] if date_format else []
    for written, pattern in [*given, *((iso, pattern) for pattern in _ISO_FORMATS)]:
        read = written.str.to_datetime(pattern, time_unit="us", strict=False).dt.epoch("us")
        found = np.where(np.isnan(found), read.cast(pl.Float64).to_numpy() / 1e6, found)
    return found
