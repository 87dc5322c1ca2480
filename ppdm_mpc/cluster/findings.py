"""A result from the form in which the coordinator stores and sends it."""

from ppdm_mpc.codec import decode
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.wire import parse
from ppdm_mpc.record import Record
from ppdm_mpc.results.result import Result


def result_from(content: bytes) -> Result:
    findings = parse(content, pb.Findings, "the coordinator")
    return Result(decode(findings.outcome, Outcome), decode(findings.record, Record))
