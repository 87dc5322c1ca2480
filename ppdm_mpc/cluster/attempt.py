"""An attempt at a job, as the coordinator and every site enter it."""

from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass

from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.consortium.signed_job import Order, SignedJob
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.net.lane import Lane, LaneLink
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.run import run_job
from ppdm_mpc.protocols.keys import Credentials, agree_on_keys
from ppdm_mpc.protocols.party import Progress, Seat


@dataclass(frozen=True)
class Attempt:
    roster: Roster
    signed: SignedJob
    order: Order
    choice: Choice
    number: int

    async def run(
        self,
        identity: Identity,
        lanes: Mapping[int, Lane],
        holding: Holding,
        journal: MutableMapping[str, bytes],
        report: Callable[[Progress], None] = lambda _: None,
    ) -> tuple[Outcome | None, int]:
        """Play this member's part under fresh keys. Returns the outcome, and the rounds taken."""
        members = dict(enumerate(map(self.roster.member, self.order.sites)))
        members[COORDINATOR] = self.roster.coordinator
        index = next(index for index, member in members.items() if member == identity.member)
        seat = Seat(index, self.order.sites, self.order.setting(self.roster).hosts, report)
        public_keys = {index: member.public_key for index, member in members.items()}
        context = self.signed.context(self.choice, self.number)
        credentials = Credentials(identity.key, public_keys, context)
        party = await agree_on_keys(LaneLink(lanes), seat, credentials)
        outcome = await run_job(party, self.choice.applied_to(self.order.job), holding, journal)
        return outcome, party.rounds
