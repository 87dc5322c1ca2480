"""Protocols side by side: tidy tables, the versions behind them, plots and a page."""

import json
import platform
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from ppdm_mpc import wording
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.interface import Protocol
from ppdm_mpc.lab.network import Line
from ppdm_mpc.lab.registry import find_all
from ppdm_mpc.lab.trial import Row, job_under, timed_trial
from ppdm_mpc.output import PathLike, whole_folder
from ppdm_mpc.report.page import render

VERSION = 1

Say = Callable[[str], None]

_PAGE = Path(__file__).with_name("templates") / "comparison.html"
_LIBRARIES = ("ppdm", "numpy", "numba", "polars", "cryptography", "rbcl", "phe", "gmpy2", "scipy")
_FORMATS: dict[str, Callable[[Any], str]] = {
    "itemsets": "{:,.0f}".format,
    "seconds": "{:.3g}".format,
    "cpu_seconds": "{:.3g}".format,
    "bytes_sent": lambda size: wording.size(round(size)),
    "rounds": "{:,.0f}".format,
    "precision": "{:.3f}".format,
    "recall": "{:.3f}".format,
}
_LEAKS = ("one party recovers", "two together also recover")
_UNSHOWN = ("seed", "repeat", "release", "count_error")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    totals: pl.DataFrame  # a row for each run
    costs: pl.DataFrame  # a row for each run, party and phase
    about: dict[str, Any]  # what was asked
    leaks: pl.DataFrame | None = None  # a row for each audited run, coalition and inference
    skipped: Sequence[str] = ()

    @classmethod
    def of(cls, runs: Sequence[dict[str, list[Row]]], **more: Any) -> "Comparison":
        tables = {
            name: pl.from_dicts(rows, infer_schema_length=None) if rows else None
            for name in ("totals", "costs", "leaks")
            for rows in [[row for run in runs for row in run.get(name, ())]]
        }
        return cls(**tables, **more)  # type: ignore[arg-type]

    def table(self) -> list[list[str]]:
        """A heading, then a row of text for each setting, with the medians of its runs."""
        totals = self.totals
        keys = [c for c in totals.columns if c not in (*_FORMATS, *_UNSHOWN)]
        shown = ["protocol", *(k for k in keys if k != "protocol" and totals[k].n_unique() > 1)]
        measures = [name for name in _FORMATS if totals[name].is_not_null().any()]
        medians = totals.group_by(keys, maintain_order=True).agg(pl.col(measures).median())
        rows = [
            [wording.cell(row[key]) for key in shown]
            + ["" if row[name] is None else _FORMATS[name](row[name]) for name in measures]
            + self._recovered({key: row[key] for key in keys})
            for row in medians.iter_rows(named=True)
        ]
        heading = [name.replace("_", " ") for name in (*shown, *measures)]
        return [[*heading, *(_LEAKS if self.leaks is not None else ())], *rows]

    def summary(self) -> str:
        """The table in Markdown, which reads well in a terminal too."""
        heading, *rows = [[cell.replace("|", r"\|") for cell in row] for row in self.table()]
        widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
        lines = [heading, ["-" * width for width in widths], *rows]
        text = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
        return wording.printable("\n".join(text))

    def save(self, folder: PathLike) -> None:
        with whole_folder(folder, "comparison") as draft:
            self.write(draft)

    def write(self, folder: Path) -> None:
        from ppdm_mpc.lab.plots import draw_plots  # Matplotlib is slow to import

        self.totals.write_csv(folder / "comparison.csv")
        self.costs.write_csv(folder / "costs.csv")
        if self.leaks is not None:
            self.leaks.write_csv(folder / "leaks.csv")
        (folder / "table.md").write_text(self.summary() + "\n", "utf-8")
        record = {"version": VERSION, **self.about, "software": versions()}
        (folder / "versions.json").write_text(json.dumps(record, indent=2, default=str), "utf-8")
        plots = draw_plots(self.totals, self.costs, folder)
        page = render(
            _PAGE,
            table=self.table(),
            runs=len(self.totals),
            protocols=self.totals["protocol"].n_unique(),
            plots={plot.stem: b64encode(plot.read_bytes()).decode() for plot in plots},
            audited=self.leaks is not None,
            skipped=self.skipped,
            software=record["software"],
        )
        (folder / "report.html").write_text(page, "utf-8")

    def _recovered(self, setting: Row) -> list[str]:
        if self.leaks is None:
            return []
        found = self.leaks.filter(
            "succeeded", *(pl.col(k).eq_missing(v) for k, v in setting.items())
        )
        pair = pl.col("coalition").str.contains(" ")
        alone = dict.fromkeys(found.filter(~pair)["inference"])
        together = [name for name in dict.fromkeys(found["inference"]) if name not in alone]
        return [", ".join(sorted(names)) or "nothing" for names in (alone, together)]


def compare(
    case: Case,
    protocols: Iterable[str | Path | Protocol],
    *,
    line: Line | None = None,
    seed: int | None = None,
    say: Say = lambda _: None,
) -> Comparison:
    """Run each protocol once. One that cannot do the job is refused before any runs."""
    found, runs = find_all([protocols] if isinstance(protocols, str) else protocols), []
    for protocol in found:
        job_under(case, protocol)
    for protocol in found:
        say(f"Running {protocol.label}.")
        trial = timed_trial(case, protocol, line=line, seed=seed)
        runs.append({"totals": [trial.totals()], "costs": trial.costs()})
    job = {name: value for name, value in vars(case.job).items() if value}
    return Comparison.of(runs, about={"job": job, "line": vars(line or Line()), "seed": seed})


def versions() -> dict[str, str]:
    machine = {"python": platform.python_version(), "platform": platform.platform()}
    return machine | {name: version(name) for name in _LIBRARIES}
