"""A result on disk: tables for people, and the outcome itself, from which all of them follow."""

import dataclasses
import json
from contextlib import suppress
from fractions import Fraction
from hashlib import sha256
from pathlib import Path
from typing import Any

from ppdm_mpc import codec
from ppdm_mpc.errors import InputError, LimitError, PeerError
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.output import PathLike, whole_folder
from ppdm_mpc.record import Record
from ppdm_mpc.results.briefing import report_page
from ppdm_mpc.results.export import write_csv, write_tables
from ppdm_mpc.results.query import too_many
from ppdm_mpc.results.result import Result

VERSION = 1
_KIND = "result"
_OUTCOME = "outcome.bin"  # a line with the version and a digest, then the outcome and its record
FILES = (_OUTCOME, "itemsets.csv", "rules.csv", "run.json", "report.html")


def save(result: Result, folder: PathLike) -> Path:
    """If the rules are too many, all else is saved before the `LimitError` is raised."""
    with whole_folder(folder, _KIND) as draft:
        (draft / _OUTCOME).write_bytes(_sealed(codec.encode((result.outcome, result.record))))
        write_tables(result, draft, write_csv, ".csv")
        run = json.dumps(_run(result), indent=2, ensure_ascii=False, default=_plain)
        (draft / "run.json").write_text(run + "\n", "utf-8")
        (draft / "report.html").write_text(report_page(result), "utf-8")
    if result.too_many_rules:
        raise LimitError(
            f"{too_many()} The itemsets are saved, so this needs no new job: "
            f"ppdm rules {folder} --top 1000 --out rules.csv"
        )
    return Path(folder)


def load(folder: PathLike) -> Result:
    """The result that `ppdm mine` or `Result.save` wrote in a folder."""
    try:
        stored = (Path(folder).expanduser() / _OUTCOME).read_bytes()
    except OSError as error:
        raise InputError(
            f"{folder} holds no result ({_OUTCOME}: {error.strerror}). "
            "Give the folder that ppdm mine wrote."
        ) from None
    heading, _, content = stored.partition(b"\n")
    if heading.startswith(b"ppdm result ") and heading.split()[2:3] != [b"%d" % VERSION]:
        raise InputError(
            f"{folder} was saved by another version of ppdm; this one reads format {VERSION}. "
            "Open it with the version that wrote it."
        )
    # Kernels trust the tree's indices, so a damaged file must not reach them.
    with suppress(PeerError):
        if stored == _sealed(content):
            return Result(*codec.decode(content, tuple[Outcome, Record]))
    raise InputError(f"{_OUTCOME} in {folder} is damaged. Restore it, or run the job again.")


def _sealed(content: bytes) -> bytes:
    return f"ppdm result {VERSION} {sha256(content).hexdigest()}\n".encode() + content


def _run(result: Result) -> dict[str, Any]:
    record, rules = result.record, result.job_rules
    return {
        "version": VERSION,
        "transactions": result.transactions,
        "min_count": int(result.outcome.min_count),
        "itemsets": len(result.listed),
        "rules": None if rules is None else len(rules),
        "protocol": record.job.protocol,
        "release": record.job.release,
        **dataclasses.asdict(record),
        **({"owners": result.owners} if result.owners else {}),
        "notes": result.outcome.notes,
    }


def _plain(value: Any) -> object:
    return float(value) if isinstance(value, Fraction) else value.item()
