"""The agent as a local cluster runs it."""

import os

from ppdm_mpc.cluster.intercom import Assignment, Failed, Intercom, Ready, Remark
from ppdm_mpc.cluster.logs import private_text
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.net.wire import public_error
from ppdm_site.agent import Agent
from ppdm_site.waiver import Waiver


async def serve(assignment: Assignment, identity: Identity, intercom: Intercom) -> None:
    def tell_error(error: Exception) -> None:
        if text := private_text(error):
            intercom.say(Failed(str(public_error(error)), text))

    roster, source, dataset = assignment.roster, os.fsdecode(assignment.source), assignment.dataset
    gate = Waiver(
        roster, identity, source, dataset, tell_operator=lambda t: intercom.say(Remark(t))
    )
    await Agent(
        roster, identity, gate, tell_error, on_welcome=lambda: intercom.say(Ready())
    ).serve()
