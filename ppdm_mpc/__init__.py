"""Frequent itemsets and association rules of data that may not be pooled."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `ppdm --help` pays for no Numba, Polars or gRPC.
_HOMES = {
    "Dataset": "data.dataset",
    "InputError": "errors",
    "Job": "job",
    "LimitError": "errors",
    "LocalCluster": "cluster.local",
    "PeerError": "errors",
    "PpdmError": "errors",
    "RefusedError": "errors",
    "Result": "results.result",
    "UnreachableError": "errors",
    "connect": "cluster.client",
    "hide": "hiding.hide",
    "load": "results.folder",
}
_MODULES = ("lab", "toolkit")
__all__ = sorted([*_HOMES, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
