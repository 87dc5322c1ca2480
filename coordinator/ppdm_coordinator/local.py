"""The coordinator as a local cluster runs it: it stores nothing on disk, and waits for nobody."""

from ppdm_coordinator import server
from ppdm_coordinator.jobs import Limits
from ppdm_mpc.cluster.intercom import Assignment, Intercom, Ready
from ppdm_mpc.consortium.identity import Identity

_YEAR = 365 * 24 * 3600


async def serve(assignment: Assignment, identity: Identity, intercom: Intercom) -> None:
    await server.serve(
        assignment.roster,
        identity,
        None,
        server.Addresses(assignment.roster.address),
        Limits(wait_for_sites=0, job_timeout=_YEAR),
        lambda port: intercom.say(Ready(port)),
    )
