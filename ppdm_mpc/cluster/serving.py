"""What the two services share as processes: the event loop, signals, and metrics."""

import asyncio
import ctypes
import gc
import logging
import os
import platform
import signal
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from ppdm_mpc.cluster.logs import log
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.errors import InputError
from ppdm_mpc.net.channels import host_and_port

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def run_service(service: Coroutine[Any, Any, None]) -> NoReturn:
    """Run until SIGTERM or SIGINT, let the service tidy up, and leave."""

    async def main() -> None:
        task, loop = asyncio.create_task(service), asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()
        log("stopped")
        logging.shutdown()
        os._exit(0)  # a kernel of an abandoned job may hold its thread for minutes yet

    _reuse_large_blocks()
    gc.freeze()  # the libraries' objects are many and immortal
    if sys.platform == "win32":
        asyncio.run(main())
    else:
        import uvloop

        uvloop.run(main())
    raise AssertionError("unreachable")


def _reuse_large_blocks() -> None:
    """By default glibc unmaps a large array when freed, and the next pays for each page again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)


async def announce_expiries(roster: Roster) -> NoReturn:
    while True:
        for notice in roster.expiry_notices():
            log("expiry", logging.WARNING, notice=notice)
        await asyncio.sleep(24 * 3600)


@dataclass(frozen=True)
class Metric:
    """A counter if its name ends in `_total`, and otherwise a gauge."""

    name: str
    description: str
    values: Mapping[str, float] | float  # by the label's value, if there is a label
    label: str = ""


def serve_metrics(address: str, read: Callable[[], Iterable[Metric]]) -> None:
    from prometheus_client import REGISTRY, start_http_server
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
    from prometheus_client.registry import Collector

    class Readings(Collector):
        def collect(self) -> Iterator[CounterMetricFamily | GaugeMetricFamily]:
            for metric in read():
                kind = CounterMetricFamily if metric.name.endswith("_total") else GaugeMetricFamily
                if isinstance(metric.values, Mapping):
                    family = kind(metric.name, metric.description, labels=[metric.label])
                    for label, value in metric.values.items():
                        family.add_metric([label], value)
                    yield family
                else:
                    yield kind(metric.name, metric.description, metric.values)

    # The library's own collectors show memory and CPU time, which grow with a site's rows.
    registry = type(REGISTRY)()
    registry.register(Readings())
    host, port = host_and_port(address)
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise InputError(f"Cannot serve metrics at {address}: {error.strerror}.") from None
