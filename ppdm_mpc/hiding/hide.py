"""`ppdm.hide`: check the request, make the copy, and keep it only if nothing sensitive is left."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import files_of, read
from ppdm_mpc.errors import InputError, PpdmError
from ppdm_mpc.hiding.comparison import MOST_RULES
from ppdm_mpc.hiding.copies import check_format
from ppdm_mpc.hiding.effects import FILES, Effects, Run
from ppdm_mpc.hiding.fuzzy_run import sanitise_fuzzy
from ppdm_mpc.hiding.request import THRESHOLDS, Request, sort_options
from ppdm_mpc.hiding.sanitise import sanitise
from ppdm_mpc.hiding.sensitive import Sensitive, read_sensitive
from ppdm_mpc.job import Job
from ppdm_mpc.options import build, flag
from ppdm_mpc.output import PathLike, check_folder, whole_folder
from ppdm_mpc.wording import counted, percent

_KIND = "sanitised copy"
_FOR_UTILITY = ("border", "hhuif", "msicf")

Plan = tuple[Job, str, Callable[[Path], Run]]  # the job, the copy's name, and what writes it


def hide(file: PathLike, sensitive: Any, out: PathLike, **options: Any) -> Effects:
    """Write into `out` a copy of a file, or of a result's folder, that shows nothing sensitive.

    `sensitive` is a CSV file or a frame with rows of a result, or a list of itemsets and of
    (left, right) rules. The options are those of `ppdm hide`, as keywords.
    """
    if not isinstance(file, str | os.PathLike):
        raise InputError("Hiding copies a file. Save the data first, and give its path.")
    own, thresholds, reading = sort_options(options)
    request, source = build(Request, own), Path(file).expanduser()
    check_folder(out, _KIND, [source, *[sensitive] * isinstance(sensitive, str | os.PathLike)])
    patterns = read_sensitive(sensitive)
    if request.method == "filter" or (source / "outcome.bin").exists():
        request = replace(request, method=request.method or "filter")
        job, name, write = _for_result(source, patterns, request, thresholds | reading)
    else:
        request = replace(request, method=request.method or "border")
        job, name, write = _for_file(file, patterns, request, thresholds, Dataset.of(**reading))
    with whole_folder(out, _KIND) as draft:
        effects = _effects(write(draft / name), job, request, Path(out, name))
        if effects.sensitive_left:
            raise PpdmError(
                f"The copy still shows {counted(effects.sensitive_left, 'sensitive pattern')}, so "
                "no file was written. Try another --method, or a --margin."
            )
        effects.save(draft)
    return effects


def _for_file(
    file: PathLike,
    patterns: Sequence[Sensitive],
    request: Request,
    thresholds: dict[str, Any],
    dataset: Dataset,
) -> Plan:
    job = Job.of(**thresholds)
    _check_method(str(request.method), job, patterns)
    if dataset.query:
        raise InputError("Hiding copies a file, not a database. Export the query's rows first.")
    source, *others = files_of(file)
    if others:
        raise InputError(f"{file} stands for several files. Join them into one, and hide in that.")
    if source.name.lower() in FILES:
        raise InputError(f"The copy cannot be named {source.name}. Rename the file first.")
    table = read(source, dataset)
    check_format(source, table)
    work = sanitise_fuzzy if str(request.method).startswith("fuzzy") else sanitise
    return job, source.name, partial(work, table, patterns, job, request)


def _check_method(method: str, job: Job, patterns: Sequence[Sensitive]) -> None:
    if job.min_utility and method not in _FOR_UTILITY:
        raise InputError(f"With --min-utility, --method is one of {', '.join(_FOR_UTILITY)}.")
    if job.min_utility and (job.min_confidence or any(pattern.left for pattern in patterns)):
        raise InputError("--min-utility hides itemsets, not rules. Hide rules by --min-support.")
    if not job.min_utility and method in _FOR_UTILITY[1:]:
        raise InputError(f"--method {method} lowers utilities, and needs --min-utility.")
    if method.endswith("isl") and not (job.min_confidence and any(p.left for p in patterns)):
        raise InputError(
            f"--method {method} lowers a rule's confidence, so it needs rows of a rules.csv and "
            "--min-confidence. For itemsets, leave --method out."
        )


def _for_result(
    folder: Path, patterns: Sequence[Sensitive], request: Request, others: dict[str, Any]
) -> Plan:
    from ppdm_mpc.hiding.filter import filter_result  # SciPy is slow to import
    from ppdm_mpc.results.folder import load

    if request.method != "filter":
        raise InputError(f"{folder} is a result. Give the data file, or --method filter.")
    if not folder.is_dir():
        raise InputError(f"--method filter takes the folder that ppdm mine wrote, not {folder}.")
    result = load(folder)
    for name, value in others.items():
        own = getattr(result.job, name, None)
        if own is None or getattr(build(Job, {"top_k": 1, name: value}), name) != own:
            raise InputError(f"The filter keeps the result's own options. Drop {flag(name)}.")
    return result.job, "result", partial(filter_result, result, patterns, request)


def _effects(run: Run, job: Job, request: Request, copy: Path) -> Effects:
    comparison, notes = run.comparison, list(run.notes)
    differences = {"itemsets": comparison.itemsets(job.max_count)}
    if job.max_count and request.method != "filter":
        differences["valuable_itemsets"] = comparison.itemsets()
    counts = job.release in (None, "counts")
    if job.min_confidence and counts and (rules := comparison.rules(job.min_confidence)):
        differences["rules"] = rules
    elif job.min_confidence and counts:
        notes.append(f"The rules were not compared, as they are over {MOST_RULES:,}.")
    if run.gap:
        notes.append(f"The solver stopped at a gap of {percent(run.gap)}; --time-limit sets when.")
    elif run.gap is not None:
        notes.append("No set of removals loses fewer itemsets.")
    if run.transactions[0] != run.transactions[1]:
        emptied = counted(run.transactions[0] - run.transactions[1], "emptied row")
        notes.append(f"The copy has {run.transactions[1]:,} transactions, without {emptied}.")
    given = {name: getattr(job, name) for name in THRESHOLDS} | {"margin": request.margin}
    return Effects(
        copy=copy,
        method=str(request.method),
        thresholds={name: v if isinstance(v, int) else float(v) for name, v in given.items() if v},
        transactions=dict(zip(("before", "after"), run.transactions, strict=True)),
        sensitive=run.fates,
        sensitive_left=max(run.left, comparison.still_found(job.min_confidence)),
        entries={kind: int(number) for kind, number in run.entries.items() if number},
        differences=differences,
        gap=run.gap,
        notes=notes,
    )
