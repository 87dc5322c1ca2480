"""Writes the edited copy in the format, and under the compression, of its source."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import polars as pl

from ppdm_mpc.data.table import Table
from ppdm_mpc.data.text import opened, suffix_of
from ppdm_mpc.errors import InputError
from ppdm_mpc.hiding.edits import Edits
from ppdm_mpc.hiding.frame_copy import frame_copy
from ppdm_mpc.hiding.text_copy import text_copy
from ppdm_mpc.hiding.workbook_copy import workbook_copy


def check_format(source: Path, table: Table) -> None:
    if table.forms[0].kind == "workbook" and source.suffix.lower() not in (".xlsx", ".xlsm"):
        raise InputError(f"ppdm cannot write {source.suffix} files. Save {source} as .xlsx or CSV.")


def write_copy(edits: Edits, target: Path) -> None:
    kind, source = edits.table.forms[0].kind, Path(str(edits.table.forms[0].path))
    if kind == "workbook":
        return workbook_copy(source, edits, target)
    with opened(source) as stream:
        content = stream.read()
    if kind == "text" or suffix_of(source) in (".json", ".jsonl", ".ndjson"):
        return _pack(text_copy(content, edits), source, target)
    written = io.BytesIO()
    if suffix_of(source) in (".parquet", ".pq"):
        frame_copy(pl.read_parquet(content), edits).write_parquet(written)
    else:
        frame_copy(pl.read_ipc(content), edits).write_ipc(written)
    return _pack(written.getvalue(), source, target)


def _pack(content: bytes, source: Path, target: Path) -> None:
    match source.suffix.lower():
        case ".gz":
            target.write_bytes(gzip.compress(content, 4, mtime=0))
        case ".bz2":
            target.write_bytes(bz2.compress(content))
        case ".xz":
            target.write_bytes(lzma.compress(content, preset=2))
        case ".zip":
            with opened(source) as member, zipfile.ZipFile(target, "w") as archive:
                archive.writestr(member.name, content, zipfile.ZIP_DEFLATED)
        case _:
            target.write_bytes(content)
