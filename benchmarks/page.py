"""The measured part of docs/performance.md: a plot, and a table for each topic."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.measure import ROOT, Row

PAGE = ROOT / "docs" / "performance.md"
_MARK = "<!-- The benchmarks write all that follows. -->"


@dataclass(frozen=True)
class Section:
    method: str
    machine: str
    rows: list[Row]


def machine() -> str:
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "polars", "grpcio"))
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, {libraries}"
    )


def table(rows: list[Row]) -> str:
    lines = ["| case | ppdm | against | theirs | ratio | at most | note |", "|---" * 7 + "|"]
    for row in rows:
        target = ""
        if row.at_most is not None:
            target = _number(row.at_most) + (" **missed**" if row.ratio > row.at_most else "")
        peer = [f"{_number(row.peer)} {row.unit}", _number(row.ratio)] if row.peer else ["", ""]
        cells = [row.case, f"{_number(row.ours)} {row.unit}", row.against, *peer, target, row.note]
        lines.append("| " + " | ".join(cell.strip() for cell in cells) + " |")
    return "\n".join(lines)


def write(sections: dict[tuple[str, str], Section]) -> None:
    machines = "; or ".join(sorted({section.machine for section in sections.values()}))
    parts = [PAGE.read_text().partition(_MARK)[0].rstrip(), _MARK, f"## Hardware\n\n{machines}."]
    for (topic, title), section in sections.items():
        parts += [f"## {title}", f"`python -m benchmarks {topic}`", section.method]
        parts.append(table(section.rows))
        if topic == "everywhere":
            _plot(section.rows)
            parts.append("![Time against PyFIM's, for each input](performance.png)")
    PAGE.write_text("\n\n".join(parts) + "\n")


def _plot(rows: list[Row]) -> None:
    from matplotlib.figure import Figure

    rows = sorted(rows, key=lambda row: row.ratio)
    figure = Figure(figsize=(7.5, 0.9 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a7f62" if row.ratio <= 1 else "#b5533c" for row in rows]
    bars = axes.barh([r.case for r in rows], [r.ratio - 1 for r in rows], left=1, color=colours)
    axes.bar_label(bars, [f"{row.ratio:.2f}" for row in rows], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(rows[0].ratio / 1.8, rows[-1].ratio * 1.8))
    axes.set_xlabel("time of three secure sites / time of PyFIM on the pooled plaintext")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=110)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
