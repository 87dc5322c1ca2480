"""A member's blocking calls to the coordinator. They need no event loop, so they suit notebooks."""

from collections.abc import Iterator

from google.protobuf.message import Message

from ppdm_mpc.cluster.route import route_of
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.calls import metadata, our_errors, stub
from ppdm_mpc.net.wire import M, parse


class Caller:
    def __init__(self, roster: Roster, identity: Identity) -> None:
        self._address, self._metadata = roster.address, metadata(roster.fingerprint)
        self._channel = route_of(roster, identity).channel()

    def ask(self, name: str, request: Message, kind: type[M], timeout: float = 600) -> M:
        with our_errors(self._address):
            call = stub(self._channel, name)
            answer = call(request.SerializeToString(), timeout, self._metadata)
        return parse(answer, kind, "the coordinator")

    def stream(self, name: str, request: Message, kind: type[M]) -> Iterator[M]:
        call = stub(self._channel, name)(request.SerializeToString(), metadata=self._metadata)
        try:
            with our_errors(self._address):
                for answer in call:
                    yield parse(answer, kind, "the coordinator")
        finally:
            call.cancel()

    def download(self, name: str, request: Message) -> bytes:
        return b"".join(piece.content for piece in self.stream(name, request, pb.Piece))

    def close(self) -> None:
        self._channel.close()
