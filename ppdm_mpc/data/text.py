"""A text file as blocks of whole rows, and a block as rows and cells. Blocks parse on their own."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl

from ppdm_mpc.data.content import fault

LONGEST_LINE = 4 << 20
BLOCK_BYTES = 4 << 20  # small enough that the allocator reuses its pages

_QUOTED = r'[ ]*"(?:[^"]|"")*"[ ]*'


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise fault(f"{path} holds {len(names)} files. Unpack it, and name the folder.")
        return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def suffix_of(path: Path) -> str:
    """The suffix that says what the file holds, under any that says how it is compressed."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with OPENERS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or f"It is cut short or damaged ({error})"
        raise fault(f"{path} cannot be read. {cause}.") from None


@dataclass(frozen=True, repr=False)
class Block:
    """Whole rows of UTF-8, with a line feed after each but, perhaps, the file's last."""

    path: Path
    content: bytes

    def rows(self, separator: str, first_row: int = 0) -> pl.Series:
        """Each row's text. `first_row` is this block's place in the file, for errors."""
        if separator == " " or b'"' not in self.content:
            return pl.read_lines(self.content).to_series()
        cell = _cell(separator)
        row = rf"{cell}(?:{_escaped(separator)}{cell})*"
        rows = pl.read_lines(self.content).to_series()
        if rows.str.contains(f"^{row}$").all():
            return rows
        # Some row goes on in the next line, or has a quote that is wrong.
        whole = pl.Series([self.content.decode().removesuffix("\n") + "\n"])
        rows = whole.str.extract_all(rf"{row}\n|[^\n]*\n").explode().str.strip_suffix("\n")
        if len(wrong := (~rows.str.contains(f"^{row}$")).arg_true()):
            raise fault(
                f"{self.path}, row {first_row + wrong[0] + 1}: a quote is not closed, or text "
                'follows its closing. Write a quote inside a quoted cell as "".'
            )
        return rows


def cells_of(rows: pl.Series, separator: str) -> pl.Series:
    """Each row as a list of its cells, unquoted."""
    if separator == " ":
        if rows.str.contains(r"\t|  ").any():
            rows = rows.str.replace_all(r"[ \t]+", " ")
        return rows.str.strip_chars(" ").str.split(" ")
    if not rows.str.contains('"', literal=True).any():
        return rows.str.split(separator)
    cell = pl.element().str.strip_suffix(separator)
    bare = cell.str.strip_chars(" ")
    inner = bare.str.slice(1).str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    cells = (rows + separator).str.extract_all(_cell(separator) + _escaped(separator))
    return cells.list.eval(pl.when(bare.str.starts_with('"')).then(inner).otherwise(cell))


def _cell(separator: str) -> str:
    """A quote counts only at the start of a cell, so that `5" nail` is a name."""
    stop = _escaped(separator)
    return rf'(?:{_QUOTED}|[ ]*(?:[^" \n{stop}][^\n{stop}]*)?)'


def _escaped(separator: str) -> str:
    return f"\\x{ord(separator):02x}"


def blocks(path: Path, encoding: str = "utf-8") -> Iterator[Block]:
    """The file's rows, some megabytes at a time."""
    rest, start = b"", 0
    for chunk in _chunks(path, encoding):
        content = rest + chunk if start or rest else chunk.removeprefix(codecs.BOM_UTF8)
        if b"\0" in content and not _is_binary(content):
            content = content.replace(b"\0", b"")  # real exports have the odd one, as padding
        held = b"\r" * content.endswith(b"\r")  # its line feed may be in the next chunk
        if b"\r" in content:
            content = content.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = _last_row_end(content) if len(chunk) >= BLOCK_BYTES // 4 else 0
        _check(path, encoding, content, start, end)
        if end:
            yield Block(path, content[:end])
        rest, start = content[end:] + held, start + end
    if rest := rest.replace(b"\r", b"\n"):
        _check(path, encoding, rest, start, len(rest))
        yield Block(path, rest)


def _chunks(path: Path, encoding: str) -> Iterator[bytes]:
    with opened(path) as stream:
        chunks = _ahead(lambda: stream.read(BLOCK_BYTES) + stream.readline(LONGEST_LINE))
        if encoding == "utf-8":
            yield from chunks
            return
        try:
            yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
        except UnicodeError:
            raise fault(f"{path} is not {encoding} text. Give its --encoding.") from None


def _ahead(read: Callable[[], bytes]) -> Iterator[bytes]:
    """Each chunk, while the next is being read and unpacked."""
    chunk = read()
    with ThreadPoolExecutor(1) as reader:
        while len(chunk) >= BLOCK_BYTES:
            coming = reader.submit(read)
            yield chunk
            chunk = coming.result()
    yield chunk


def _is_binary(content: bytes) -> bool:
    controls = len(content) - len(content.translate(None, bytes([*range(9), *range(14, 26)])))
    return 16 * controls > len(content) or bytes(512) in content


def _last_row_end(content: bytes) -> int:
    """The last line end outside quotes or, where stray quotes hide that, the last of all."""
    end = last = content.rfind(b"\n") + 1
    inside = b'"' in content and content.count(b'"', 0, end) % 2
    while inside and end and last - end < 1 << 16:
        before = content.rfind(b"\n", 0, end - 1) + 1
        inside, end = inside ^ content.count(b'"', before, end) % 2, before
    return last if inside else end


def _check(path: Path, encoding: str, content: bytes, start: int, end: int) -> None:
    """Refuse binary data and endless lines anywhere, and bytes before `end` that are not UTF-8."""

    def refuse(position: int, why: str) -> Exception:
        line, left = 1 + content.count(b"\n", 0, position), start
        for block in blocks(path, encoding) if start else ():  # lines are counted only now
            line, left = line + block.content.count(b"\n"), left - len(block.content)
            if left <= 0:
                break
        return fault(f"{path}, line {line}: {why}")

    if (position := content.find(b"\0")) >= 0:
        raise refuse(position, "binary data, not text. If it is UTF-16, give --encoding utf-16.")
    position = 0
    while len(content) - position > LONGEST_LINE:
        if (found := content.rfind(b"\n", position, position + LONGEST_LINE + 1)) < 0:
            raise refuse(position, f"the line is longer than the limit, {LONGEST_LINE >> 20} MiB.")
        position = found + 1
    if end and not content.isascii():
        try:
            codecs.utf_8_decode(memoryview(content)[:end], "strict", True)
        except UnicodeDecodeError as error:
            why = "not UTF-8 text. Save it as UTF-8, or give its --encoding, such as cp1252."
            raise refuse(error.start, why) from None


def without_quoted(text: str) -> str:
    """The text with each quoted stretch as one letter, so that separators can be counted."""
    return re.sub(r'(?m)(?:^|(?<=[,;\t|])) {0,9}"(?:[^"]|"")*+"', "q", text)
