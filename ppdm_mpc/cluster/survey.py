"""The state of a consortium, which any member may ask for."""

from contextlib import closing

from ppdm_mpc.cluster.caller import Caller
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.net import ppdm_v1_pb2 as pb


def survey(roster: Roster, identity: Identity, timeout: float = 20) -> pb.Consortium:
    """The coordinator asks each site for a checkup, and waits five seconds for the slowest."""
    with closing(Caller(roster, identity)) as caller:
        return caller.ask("Survey", pb.Nothing(), pb.Consortium, timeout)
