"""A file that holds a value's arrays and texts, while its shape stays in memory.

The file has no name and only its owner may read it, so it is gone when the process ends, however
that happens. It is never read by another process or version, and holds no code.
"""

import copy
import io
import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import msgspec
import numpy as np
import polars as pl

from ppdm_mpc.arrays import Array
from ppdm_mpc.errors import LimitError

T = TypeVar("T")

_ALIGNMENT = 64
_ON_DISK = "/var/tmp"  # /tmp is often kept in memory


@dataclass(frozen=True, slots=True)
class _Stub:
    """Stands where the bulk was."""

    span: slice
    restore: Callable[[memoryview], object]


class Spill:
    def __init__(self, folder: Path | None) -> None:
        usual = "TMPDIR" in os.environ or not os.access(_ON_DISK, os.W_OK)
        self._folder = folder or (tempfile.gettempdir() if usual else _ON_DISK)
        with self._writing():
            self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock, self._end = threading.Lock(), 0

    def put(self, value: T, packed: bool) -> "Spilled[T]":
        chunks: list[tuple[int, memoryview]] = []
        size = 0

        def take_out(bulk: object) -> _Stub:
            nonlocal size
            content, restore = _flattened(bulk, packed)
            chunks.append((start := _rounded_up(size, _ALIGNMENT), content))
            size = start + len(content)
            return _Stub(slice(start, size), restore)

        shape = _rebuilt(value, take_out)
        with self._lock, self._writing():
            start = _rounded_up(self._end, mmap.ALLOCATIONGRANULARITY)
            self._end = start + size
            self._file.truncate(self._end)
            for offset, content in chunks:
                self._file.seek(start + offset)
                while content:
                    content = content[self._file.write(content) :]
        return Spilled(self, start, size, shape)

    def view(self, start: int, size: int) -> memoryview:
        """Only the pages in use are resident, and only until the last array on them is dropped."""
        if not size:
            return memoryview(bytearray())
        # A private copy is writable, so kernels need no second compilation for it.
        pages = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_COPY, offset=start)
        return memoryview(pages)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LimitError(
                f"The data is too large for memory, and cannot be put in {self._folder}: "
                f"{error.strerror}. Make room there, or name another folder with `scratch` in "
                "site.toml or, on a local cluster, with TMPDIR.",
                public="The site has no room on disk for its data. Its operator has the details.",
            ) from None


@dataclass(frozen=True, slots=True, repr=False)
class Spilled(Generic[T]):
    spill: Spill
    start: int
    size: int
    shape: object

    def __call__(self) -> T:
        view = self.spill.view(self.start, self.size)
        return cast(T, _rebuilt(self.shape, lambda stub: stub.restore(view[stub.span])))


def _rebuilt(value: Any, swap: Callable[[Any], object]) -> Any:
    """A copy of the value, with its bulk swapped: arrays, columns, names and mappings."""
    names = type(value) is tuple and value and isinstance(value[0], str)
    if names or isinstance(value, _Stub | np.ndarray | pl.Series | pl.DataFrame | dict):
        return swap(value)
    if isinstance(value, list):
        return [_rebuilt(member, swap) for member in value]
    if hasattr(value, "_make"):
        return value._make(_rebuilt(member, swap) for member in value)
    if hasattr(value, "__dict__"):
        value = copy.copy(value)
        vars(value).update({name: _rebuilt(field, swap) for name, field in vars(value).items()})
    return value


def _flattened(bulk: object, packed: bool) -> tuple[memoryview, Callable[[memoryview], object]]:
    """Its bytes, and how to get it back from them."""
    if isinstance(bulk, np.ndarray):
        stored, steps = _narrowed(bulk.ravel()) if packed else (bulk.ravel(), False)
        restore = partial(_array, stored.dtype, steps, bulk.dtype, bulk.shape)
        return np.ascontiguousarray(stored).view(np.uint8).data, restore
    if isinstance(bulk, pl.Series | pl.DataFrame):
        pl.DataFrame(bulk).write_ipc(file := io.BytesIO(), compression="lz4")
        return file.getbuffer(), _frame if isinstance(bulk, pl.DataFrame) else _series
    return memoryview(msgspec.msgpack.encode(bulk)), partial(
        msgspec.msgpack.decode, type=type(bulk)
    )


def _narrowed(values: Array) -> tuple[Array, bool]:
    """Whole numbers in the smallest type that holds them or, if they rise, the steps between."""
    if values.dtype.kind not in "iu" or not len(values) or values.min() < 0:
        return values, False
    if rising := bool((values[1:] >= values[:-1]).all()):
        values = np.diff(values, prepend=0)
    return values.astype(np.min_scalar_type(values.max())), rising


def _array(
    stored: np.dtype[Any], steps: bool, dtype: np.dtype[Any], shape: Any, content: memoryview
) -> Array:
    values = np.frombuffer(content, stored)
    values = values.cumsum(dtype=dtype) if steps else values.astype(dtype, copy=False)
    return values.reshape(shape)


def _frame(content: memoryview) -> pl.DataFrame:
    return pl.read_ipc(bytes(content))


def _series(content: memoryview) -> pl.Series:
    return _frame(content).to_series()


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
