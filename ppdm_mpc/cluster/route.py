"""What a member makes of its roster and identity: a route to the coordinator."""

from ppdm_mpc.consortium.identity import TLS_NAME, Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.net.channels import Route


def route_of(roster: Roster, identity: Identity, proxy: str | None = None) -> Route:
    own = identity.member.certificate
    theirs = roster.coordinator.certificate
    return Route(roster.address, TLS_NAME, theirs, own, identity.key_pem, proxy)
