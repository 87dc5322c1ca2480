"""How hot loops are compiled, and how they share the cores."""

import logging
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

# In a kernel, `as_int(0)` keeps Numba from compiling a callee once more for the literal 0.
as_int: Callable[[Any], Any] = numba.int64


def kernel(function: F) -> F:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return cast(F, dispatcher)
    compile_alone = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        # Sites on one machine meet a new kernel together: one compiles, and the rest load it.
        # Numba's own lock comes first, or two threads could each hold what the other waits for.
        name = f"{function.__module__}.{function.__name__}.lock"
        with global_compiler_lock, FileLock(Path(dispatcher.stats.cache_path, name)):
            return compile_alone(signature)

    def load(signature: Any, context: Any) -> Any:
        # Numba would first import all that it takes to compile, which costs a quarter of a second.
        rtsys.initialize(context)
        with dispatcher._cache._guard_against_spurious_io_errors():
            return dispatcher._cache._load_overload(signature, context)

    dispatcher.compile = compile_once
    dispatcher._cache.load_overload = load
    return cast(F, dispatcher)


def load_kernels(module: ModuleType) -> None:
    """Load each version of the module's kernels that is on the disk."""
    for dispatcher in vars(module).values():
        if hasattr(dispatcher, "py_func") and dispatcher.stats.cache_path:
            for signature, *_ in dispatcher._cache._cache_file._load_index():
                dispatcher.compile(signature)


def cores() -> int:
    """The threads that this process may keep busy: `PPDM_THREADS`, or one for each core."""
    return int(os.environ.get("PPDM_THREADS", numba.config.NUMBA_DEFAULT_NUM_THREADS))


def on_all_cores(work: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """Map `work`, which should release the GIL, over the parts."""
    return list(map(work, parts) if cores() == 1 else _pool().map(work, parts))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "kernel")


def _popcount(_context: Any, word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit


popcount: Callable[[Any], int] = intrinsic(_popcount)


@cache
def _explain_the_wait() -> None:
    logging.getLogger("ppdm.kernel").info("Compiling kernels for this machine; this happens once.")


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("ppdm"):
            _explain_the_wait()

    def on_end(self, compilation: Any) -> None:
        """Nothing to say, but Numba requires the method."""


event.register("numba:compile", _FirstCompilation())
