"""Figures for a paper, drawn from the tidy tables."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from textwrap import fill

import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

MEASURES = {"seconds": "seconds", "bytes_sent": "bytes sent", "rounds": "rounds"}
ACCURACY = {"precision": "precision", "recall": "recall"}
NUMBERS = ("sites", "skew", "min_count", "round_trip_ms", "megabits")  # can be a curve's axis
SETTING = ("data", "partition", *NUMBERS)

_STYLE = {"text.parse_math": False, "pdf.fonttype": 42, "axes.axisbelow": True}
_STYLE |= {"axes.spines.top": False, "axes.spines.right": False}
_MARKERS = "os^vDP*Xh<>"  # so that curves differ in black and white too
_MOST_PANELS = 12


def draw_plots(totals: pl.DataFrame, costs: pl.DataFrame, folder: Path) -> list[Path]:
    """Write each figure as PNG and PDF, and return the PNG files."""
    written = []
    with rc_context(_STYLE):  # type: ignore[arg-type]
        for name, figure in _figures(totals, costs):
            written.append(folder / f"{name}.png")
            figure.savefig(written[-1], dpi=150)
            figure.set_layout_engine("none")  # it is laid out now, which takes half the time
            figure.savefig(folder / f"{name}.pdf")
    return written


def _figures(totals: pl.DataFrame, costs: pl.DataFrame) -> Iterator[tuple[str, Figure]]:
    """Curves along each number that varies for a data set, or else bars."""
    approximate = totals.select((pl.min_horizontal(*ACCURACY) < 1).any()).item()
    setting = [column for column in SETTING if column in totals.columns]
    axes = [
        axis
        for axis in NUMBERS
        if axis in setting
        and totals.group_by("data").agg(pl.col(axis).drop_nulls().n_unique() > 1)[axis].any()
    ]
    for measure, label in (MEASURES | (ACCURACY if approximate else {})).items():
        rows = totals.drop_nulls(measure)
        for axis in axes:
            # A share as threshold, or a line's other half, may move with the axis.
            figure, panels = _panels(rows.drop_nulls(axis), _apart_from(axis, setting, rows), 3.6)
            for panel, part in panels:
                _curves(
                    panel,
                    part,
                    axis,
                    measure,
                    label,
                    totals["protocol"].unique(maintain_order=True),
                )
            yield f"{measure}-by-{axis}", figure
        if not axes:
            figure, panels = _panels(rows, setting, _height(rows))
            for panel, part in panels:
                _bars(panel, part, measure, label)
            yield measure, figure
    figure, panels = _panels(costs, setting, _height(costs) + 0.4)
    for panel, part in panels:
        _phases(panel, part)
    yield "phases", figure


def _apart_from(axis: str, setting: Sequence[str], rows: pl.DataFrame) -> list[str]:
    """The columns to hold fixed along a curve: all but those that only ever move with the axis."""
    fixed = [column for column in setting if column != axis]
    for column in (c for c in NUMBERS if c in fixed):
        if rows.n_unique(["data", axis, column]) == rows.n_unique(["data", axis]) and (
            rows.n_unique(["data", column]) > rows.n_unique("data")
        ):
            fixed.remove(column)
    return fixed


def _height(rows: pl.DataFrame) -> float:
    return 1.1 + 0.3 * rows["protocol"].n_unique()


def _panels(
    rows: pl.DataFrame, keys: Sequence[str], height: float
) -> tuple[Figure, list[tuple[Axes, pl.DataFrame]]]:
    """A panel for each value of the keys."""
    varying = [key for key in keys if rows[key].n_unique() > 1]
    every = rows.partition_by(varying) if varying else [rows]
    parts = every[:_MOST_PANELS]
    columns = min(len(parts), 2)
    lines = -(-len(parts) // columns)
    figure, panels = Figure((6 * columns, height * lines), layout="constrained"), []
    if len(every) > len(parts):
        figure.suptitle(f"The first {len(parts)} of {len(every)} settings")
    for place, part in enumerate(parts, 1):
        panel = figure.add_subplot(lines, columns, place)
        values = {key: part[key][0] for key in varying if part[key][0] is not None}
        words = (
            f"{k.replace('_', ' ')} {v:,.10g}" if k in NUMBERS else v for k, v in values.items()
        )
        panel.set_title(fill(", ".join(words), 60), fontsize=10)
        panels.append((panel, part))
    return figure, panels


def _spread(rows: pl.DataFrame, keys: Sequence[str], measure: str) -> pl.DataFrame:
    """The median over seeds and repeats, and how far the extremes lie below and above it."""
    values, middle = pl.col(measure), pl.col(measure).median()
    return rows.group_by(keys, maintain_order=True).agg(
        middle=middle, below=middle - values.min(), above=values.max() - middle
    )


def _bars(panel: Axes, rows: pl.DataFrame, measure: str, label: str) -> None:
    spread = _spread(rows, ["protocol"], measure)
    errors = spread.select("below", "above").to_numpy().T
    bars = panel.barh(spread["protocol"], spread["middle"], xerr=errors, color="#0b7a75")
    panel.bar_label(
        bars, [f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in spread["middle"]], padding=3
    )
    if _is_wide(spread["middle"]):
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter("")
    panel.margins(x=0.2)
    panel.set_xlabel(label)
    panel.invert_yaxis()


def _curves(
    panel: Axes, rows: pl.DataFrame, axis: str, measure: str, label: str, protocols: pl.Series
) -> None:
    spread = _spread(rows, ["protocol", axis], measure).sort(axis)
    for place, (name, marker) in enumerate(zip(protocols, cycle(_MARKERS))):
        if not (own := spread.filter(protocol=name)).is_empty():
            errors, colour = own.select("below", "above").to_numpy().T, f"C{place}"
            panel.errorbar(
                own[axis], own["middle"], errors, marker=marker, color=colour, label=name
            )
    if _is_wide(spread["middle"]):
        panel.set_yscale("log")
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_formatter("")
    panel.set(xlabel=axis.replace("_", " "), ylabel=label, xticks=spread[axis].unique())
    panel.grid(color="#e9edf0")
    panel.legend(fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _phases(panel: Axes, costs: pl.DataFrame) -> None:
    """Where each protocol's time goes, on the coordinator's clock."""
    own = costs.filter(party="coordinator").with_columns(
        pl.col("phase").str.replace(r"^level ([4-9]|\d\d+)$", "later levels"),
        share=100 * pl.col("seconds") / pl.col("seconds").sum().over("protocol"),
    )
    shares = own.pivot("phase", index="protocol", values="share", aggregate_function="sum")
    shares, left = shares.fill_null(0), pl.zeros(len(shares), eager=True)
    for phase in shares.columns[1:]:
        panel.barh(shares["protocol"], shares[phase], left=left, label=phase)
        left += shares[phase]
    panel.set(xlabel="percent of the time", xlim=(0, 100))
    panel.invert_yaxis()
    panel.legend(fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _is_wide(values: pl.Series) -> bool:
    numbers = values.to_list()
    return bool(0 < 20 * min(numbers) < max(numbers))
