"""A slow link: a TCP relay on loopback that holds back all that crosses it."""

import asyncio
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

from ppdm_mpc.cluster.local import LocalCluster


class Relay:
    """Listens at `address`, and passes bytes to and from `target` half a round trip late."""

    def __init__(self, target: str, round_trip: float = 0) -> None:
        self._host, _, self._port = target.rpartition(":")
        self._delay = round_trip / 2
        self._ends: set[asyncio.StreamWriter] = set()
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._join, "127.0.0.1"))
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def cut(self) -> None:
        """Drop every connection. New ones are still taken."""
        self._loop.call_soon_threadsafe(self._drop_all)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _drop_all(self) -> None:
        for end in self._ends:
            end.transport.abort()

    async def _close(self) -> None:
        self._server.close()
        self._drop_all()
        await asyncio.gather(
            *asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True
        )

    async def _join(self, near: asyncio.StreamReader, to_near: asyncio.StreamWriter) -> None:
        ends = {to_near}
        with suppress(OSError):
            far, to_far = await asyncio.open_connection(self._host, self._port, limit=1 << 22)
            ends.add(to_far)
            self._ends |= ends
            await asyncio.gather(self._carry(near, to_far), self._carry(far, to_near))
        self._ends -= ends
        to_near.close()

    async def _carry(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        held: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def release() -> None:
            while True:
                due, content = await held.get()
                await asyncio.sleep(due - self._loop.time())
                if not content or sink.is_closing():
                    return sink.close()
                sink.write(content)

        releasing = asyncio.create_task(release())
        with suppress(OSError):
            while content := await source.read(1 << 22):
                held.put_nowait((self._loop.time() + self._delay, content))
        held.put_nowait((0, b""))
        await releasing


@contextmanager
def delayed_cluster(
    sources: Iterable[Any], round_trip: float, **options: Any
) -> Iterator[LocalCluster]:
    """A started cluster whose sites are that many seconds, there and back, from the coordinator."""
    with ExitStack() as stack:

        class Distant(LocalCluster):
            def _address_for_sites(self, address: str) -> str:
                return stack.enter_context(Relay(address, round_trip)).address

        yield stack.enter_context(Distant(sources, **options))
