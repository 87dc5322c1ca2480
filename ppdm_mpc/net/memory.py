"""Links between parties in one process. They carry bytes, as a real network does."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass


@dataclass(frozen=True)
class Message:
    sender: int
    recipient: int
    step: str
    payload: bytes


class Network:
    """Delivers at once. With `record`, it keeps every message in `transcript`."""

    def __init__(self, *, record: bool = False) -> None:
        self.bytes_sent = 0
        self.transcript: list[Message] = []
        self._record = record
        self._queues: dict[tuple[int, int, str], asyncio.Queue[bytes]] = defaultdict(asyncio.Queue)

    def link(self, index: int) -> "MemoryLink":
        return MemoryLink(self, index)

    def view(self, *coalition: int) -> list[Message]:
        """All that these parties received."""
        return [message for message in self.transcript if message.recipient in coalition]

    async def deliver(self, message: Message) -> None:
        self.bytes_sent += len(message.payload)
        self._hand_over(message)

    async def collect(self, sender: int, recipient: int, step: str) -> bytes:
        queue = self._queues[sender, recipient, step]
        payload = await queue.get()
        if queue.empty():
            del self._queues[sender, recipient, step]
        return payload

    def _hand_over(self, message: Message) -> None:
        if self._record:
            self.transcript.append(message)
        self._queues[message.sender, message.recipient, message.step].put_nowait(message.payload)


@dataclass(frozen=True)
class MemoryLink:
    network: Network
    index: int

    async def send(self, peer: int, step: str, payload: bytes) -> None:
        await self.network.deliver(Message(self.index, peer, step, payload))

    async def receive(self, peer: int, step: str) -> bytes:
        return await self.network.collect(peer, self.index, step)
