"""The real coordinator and agents over real TLS, on a thread of the test's own process."""

import asyncio
import queue
import threading
import time
from dataclasses import replace

from benchmarks.deployment import made_up_baskets
from ppdm_coordinator import server
from ppdm_coordinator.jobs import Limits
from ppdm_mpc.cluster.client import Consortium
from ppdm_site.agent import Agent
from ppdm_site.config import load_config
from ppdm_site.gatekeeper import Gatekeeper
from tests import oracle
from tests.consortium.members import Members


def until(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return value


class Running:
    def __init__(self, folder, sites="abc", **limits):
        self.folder, self.members, self.limits = folder, Members(sites), Limits(**limits)
        self.members.add("rival", "analyst")
        self.members.add("reader", "consumer")
        self.roster = replace(self.members.roster, address="127.0.0.1:0")
        self.baskets = {site: made_up_baskets(n, 120, 5) for n, site in enumerate(sites)}
        for site, rows in self.baskets.items():
            (folder / f"{site}.dat").write_text("".join(" ".join(row) + "\n" for row in rows))
        self.errors, self._tasks, self._clients = [], {}, []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.start_coordinator()
        self.analyst = self.client("analyst")

    def start_coordinator(self):
        ports, addresses = queue.SimpleQueue(), server.Addresses(self.roster.address)
        arguments = (self.members["hub"], self.folder / "hub", addresses, self.limits, ports.put)
        self._begin("hub", server.serve(self.roster, *arguments))
        until(
            lambda: not ports.empty() or (self._tasks["hub"].done() and self._tasks["hub"].result())
        )
        self.roster = replace(self.roster, address=f"127.0.0.1:{ports.get()}")

    def gate(self, site, policy="", dataset="data", roster=None, suffix=".dat"):
        config = self.folder / f"{site}.toml"
        config.write_text(f'[datasets.{dataset}]\npath = "{site}{suffix}"\n{policy}')
        state = self.folder / site
        return Gatekeeper(roster or self.roster, self.members[site], load_config(config), state)

    def start_site(self, site, gate=None, roster=None, proxy=None, wait=True, name=None):
        welcome, gate = threading.Event(), gate or self.gate(site, roster=roster)
        arguments = (roster or self.roster, self.members[site], gate, self.errors.append)
        self._begin(name or site, Agent(*arguments, proxy=proxy, on_welcome=welcome.set).serve())
        assert not wait or welcome.wait(120)

    def start_sites(self, sites=None, policy=""):
        for site in sites or self.members.sites:
            self.start_site(site, self.gate(site, policy))
        return self

    def stop(self, name):
        async def cancel(task):
            task.cancel()
            await asyncio.wait([task])

        self._call(cancel(self._tasks.pop(name)))

    def client(self, name, roster=None):
        self._clients.append(Consortium(roster or self.roster, self.members[name]))
        return self._clients[-1]

    def is_exact(self, result, sites=None):
        rows = [row for site in sites or self.members.sites for row in self.baskets[site]]
        return oracle.found(result.outcome) == oracle.frequent(rows, result.job.min_count)

    def _begin(self, name, service):
        async def begin():
            self._tasks[name] = asyncio.create_task(service)

        self._call(begin())

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(120)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        for name in reversed(list(self._tasks)):
            self.stop(name)
        self._call(self._loop.shutdown_default_executor())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
