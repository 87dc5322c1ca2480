"""A laboratory for protocols: write one, check it, and compare and audit it beside the others.

Published protocols leak and seeds make secrets guessable, so neither service can import this.
"""

from ppdm_mpc.lab.audits import Finding, audit
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.comparison import Comparison, compare
from ppdm_mpc.lab.contract import ContractError, check_contract
from ppdm_mpc.lab.experiment import run_experiment
from ppdm_mpc.lab.interface import Protocol, Site, protocol
from ppdm_mpc.lab.messages import decide, gather, pass_on, tell_all, tell_flags
from ppdm_mpc.lab.network import Line
from ppdm_mpc.lab.samples import made_up
from ppdm_mpc.lab.textbook import commutative
from ppdm_mpc.lab.transcripts import save_transcripts
from ppdm_mpc.lab.trial import Trial, run_trial

__all__ = [
    "Case",
    "Comparison",
    "ContractError",
    "Finding",
    "Line",
    "Protocol",
    "Site",
    "Trial",
    "audit",
    "check_contract",
    "commutative",
    "compare",
    "decide",
    "gather",
    "made_up",
    "pass_on",
    "protocol",
    "run_experiment",
    "run_trial",
    "save_transcripts",
    "tell_all",
    "tell_flags",
]
