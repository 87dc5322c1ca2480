"""Runs a grid. Each run is saved as it ends, so an interrupted grid goes on where it stopped."""

import inspect
import json
import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from itertools import combinations, product
from pathlib import Path
from typing import Any

import msgspec

from ppdm_mpc.errors import InputError
from ppdm_mpc.lab.audits import audit, check_auditable
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.comparison import Comparison, Say, versions
from ppdm_mpc.lab.grid import Grid, Setting, load, settings
from ppdm_mpc.lab.interface import Protocol
from ppdm_mpc.lab.network import party_name
from ppdm_mpc.lab.registry import find_all, misfit
from ppdm_mpc.lab.trial import Row, Trial, job_under, timed_trial
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.output import PathLike, check_folder, whole_file

VERSION = 1

_LEDGER = "experiment.json"  # marks the folder as ours, and lists the tables and plots in it
_Run = dict[str, list[Row]]


def run_experiment(experiment: str | Path, out: PathLike, say: Say = lambda _: None) -> Comparison:
    grid, folder = load(experiment)
    plan, skipped = _plan(grid, folder)
    out, earlier = _claim(out)
    cells = list(product(grid.lines, dict.fromkeys(grid.seeds), range(1, grid.repeats + 1)))
    total, runs = len(cells) * sum(len(protocols) for _, protocols in plan), list[_Run]()
    for setting, protocols in plan:
        case = cache(setting.dealt)
        for protocol, (line, seed, repeat) in product(protocols, cells):
            audited = grid.audit and (seed, repeat) == cells[0][1:]
            identity = (_identity(setting, protocol), line, seed, repeat, audited)
            file = out / "runs" / f"{sha256(repr(identity).encode()).hexdigest()[:24]}.json"
            if (run := _saved(file)) is None:
                say(f"[{len(runs) + 1}/{total}] {protocol.label}: {setting}")
                trial = timed_trial(case(), protocol, line=line, seed=seed, record=audited)
                keys = {"protocol": protocol.label, **_keys(setting, trial), **vars(line)}
                run = _rows(trial, keys | {"seed": seed, "repeat": repeat}, audited)
                with whole_file(file) as draft:
                    draft.write_text(json.dumps(run), "utf-8")
            runs.append(run)
    for reason in skipped:
        say(f"Left out: {reason}.")
    about = {"experiment": msgspec.to_builtins(grid) | {"data": [s.name for s, _ in plan]}}
    comparison = Comparison.of(runs, about=about, skipped=skipped)
    _publish(comparison, out, earlier)
    return comparison


def _plan(grid: Grid, folder: Path) -> tuple[list[tuple[Setting, list[Protocol]]], list[str]]:
    """The protocols that fit each setting, and why the others do not. Mistakes show here, first."""
    protocols, plan, skipped = find_all(grid.protocols, folder), [], {}
    for setting in settings(grid, folder):
        reasons = {p.label: misfit(p, setting.job.partition, setting.sites) for p in protocols}
        for protocol in (p for p in protocols if reasons[p.label]):
            surprising = setting.job.partition in protocol.partitions
            skipped[reasons[protocol.label]] = (protocol.label, surprising)
        plan.append((setting, [p for p in protocols if not reasons[p.label]]))
        outline = Case([setting.source] * setting.sites, setting.job)
        for protocol in plan[-1][1]:
            job_under(outline, protocol)
        if grid.audit:
            check_auditable(outline)
    used = {protocol.label for _, fitting in plan for protocol in fitting}
    if unused := next((reason for reason, (p, _) in skipped.items() if p not in used), None):
        raise InputError(f"{unused}. Add data that it serves, or leave it out.")
    return plan, [reason for reason, (_, surprising) in skipped.items() if surprising]


def _identity(setting: Setting, protocol: Protocol) -> tuple[Any, ...]:
    """All that a saved run depends on, so that changed data or code is run again."""
    file = protocol.start and inspect.getsourcefile(protocol.start)
    code = Path(file).read_bytes() if file else b""
    data = (setting.name, setting.source.fingerprint, setting.sites, setting.skew)
    return (*data, setting.job, protocol.label, code, _versions())


_versions = cache(versions)


def _keys(setting: Setting, trial: Trial) -> Row:
    dealt = {"partition": setting.job.partition, "sites": setting.sites, "skew": setting.skew}
    rows = trial.outcome.transactions if trial.case.beyond_plain else trial.case.transactions
    return {"data": setting.name, **dealt, "min_count": setting.job.threshold(rows)}


def _rows(trial: Trial, keys: Row, audited: bool) -> _Run:
    leaks = [
        {"coalition": " ".join(members), "inference": finding.inference}
        | {"succeeded": finding.succeeded, "claimed": finding.claimed, "right": finding.right}
        for members in (_coalitions(len(trial.case.tables)) if audited else ())
        for finding in audit(trial, members)
    ]
    tables = {"totals": [trial.totals()], "costs": trial.costs(), "leaks": leaks}
    return {name: [keys | row for row in rows] for name, rows in tables.items()}


def _coalitions(sites: int) -> Iterator[list[str]]:
    """Every one and every two of the coordinator and the first three sites, but not all sites."""
    parties = (COORDINATOR, *range(min(sites, 3)))
    for members in (*combinations(parties, 1), *combinations(parties, 2)):
        if members != tuple(range(sites)):
            yield list(map(party_name, members))


def _saved(file: Path) -> _Run | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_Run)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _claim(out: PathLike) -> tuple[Path, list[str]]:
    """The folder, and the files that an earlier run of an experiment wrote in it."""
    ledger = Path(out).expanduser() / _LEDGER
    if not ledger.is_file():
        _note(check_folder(out, "experiment"), [])
    try:
        record = json.loads(ledger.read_bytes())
        if record["version"] == VERSION:
            return ledger.parent, [Path(name).name for name in record["files"]]
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"This version of ppdm did not write {ledger}. Choose another --out.")


def _note(out: Path, files: list[str]) -> None:
    with whole_file(out / _LEDGER) as draft:
        draft.write_text(json.dumps({"version": VERSION, "files": files}), "utf-8")


def _publish(comparison: Comparison, out: Path, earlier: list[str]) -> None:
    """Replace the earlier tables and plots, and nothing that anyone else put there."""
    with tempfile.TemporaryDirectory(prefix="ppdm-lab-") as draft:
        comparison.write(Path(draft))
        files = sorted(file.name for file in Path(draft).iterdir())
        if taken := next((n for n in files if n not in earlier and (out / n).exists()), None):
            raise InputError(f"{out / taken} is not this experiment's. Move it, and run again.")
        _note(out, sorted({*files, *earlier}))
        for name in earlier:
            (out / name).unlink(missing_ok=True)
        for name in files:
            shutil.move(Path(draft, name), out / name)
        _note(out, files)
