"""Each site's answer to a job, and the protocol and release that the answers leave."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ppdm_mpc.consortium.combinations import obstacles
from ppdm_mpc.consortium.safety import PROTOCOLS, RELEASES, Choice, Setting, assess
from ppdm_mpc.errors import PpdmError, RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.protocols.two_party_cost import faster_protocol


@dataclass(frozen=True)
class Verdict:
    """It goes to the coordinator and the analyst, so it holds nothing of the site's data."""

    site: str
    state: Literal["accepted", "pending", "refused"]
    reason: str = ""
    choices: tuple[Choice, ...] = ()  # those that the site accepts, best first
    exit_code: int = 0

    @classmethod
    def refusal(cls, site: str, error: PpdmError) -> "Verdict":
        return cls(site, "refused", error.public, (), error.exit_code)


def open_choices(
    job: Job,
    setting: Setting,
    trusted: Collection[str] = (),
    forbidden: Mapping[str, str] | None = None,
) -> tuple[Choice, ...]:
    """The safe ways to run a job, best first. `forbidden` has a policy's reasons against some."""
    safety = assess(job.partition, setting, trusted)
    against = {
        **{name: f"is not allowed: {why}" for name, why in (forbidden or {}).items()},
        **{name: f"is not safe here: {why}" for name, why in safety.dangers.items()},
        **obstacles(job),
    }
    fastest = ("masking", faster_protocol(job.link_speed, job.key_bits))
    protocols = [name for name in PROTOCOLS if name not in against]
    protocols.sort(key=lambda name: name not in fastest)
    releases = [name for name in RELEASES if name not in against]
    # Noise is never picked unasked.
    exact = [name for name in RELEASES if name != "noisy"]
    _check_left("protocol", [job.protocol] if job.protocol else PROTOCOLS, protocols, against)
    _check_left("release", [job.release] if job.release else exact, releases, against)
    return tuple(
        Choice(protocol, release)
        for release in releases
        for protocol in protocols
        if job.protocol in (None, protocol)
        and (job.release == release or (job.release is None and release in exact))
    )


def _check_left(
    kind: str, wanted: Sequence[str], left: Sequence[str], against: Mapping[str, str]
) -> None:
    if any(name in left for name in wanted):
        return
    reasons = " ".join(f"--{kind} {name} {against[name]}." for name in wanted)
    if left:
        raise RefusedError(f"{reasons} Use {' or '.join(f'--{kind} {name}' for name in left)}.")
    raise RefusedError(
        f"{reasons} No {kind} is left: change the job, or let an organisation that holds no data "
        "run the coordinator and the analyst."
    )


def check_chosen(choice: Choice, accepted: Collection[Choice]) -> None:
    if choice not in accepted:
        raise RefusedError(
            f"The coordinator chose {choice.release} by {choice.protocol}, "
            "which this site does not accept for the job."
        )


def settle(job: Job, verdicts: Sequence[Verdict]) -> Choice:
    """The best choice that every site accepts. If any site refuses, raise its refusal."""
    if refusals := [verdict for verdict in verdicts if verdict.state == "refused"]:
        kinds = {kind.exit_code: kind for kind in PpdmError.__subclasses__()}
        raise kinds.get(refusals[0].exit_code, RefusedError)(describe(refusals))
    for choice in verdicts[0].choices:
        if all(choice in verdict.choices for verdict in verdicts):
            return choice
    raise RefusedError(
        f"No protocol and release for {job.dataset} suits every site.\n{describe(verdicts)}"
    )


def describe(verdicts: Iterable[Verdict]) -> str:
    """A line for each answer, with the sites that gave it."""
    answers: dict[tuple[str, str], list[str]] = {}
    for verdict in verdicts:
        ways = ", ".join(f"{c.release} by {c.protocol}" for c in verdict.choices)
        answers.setdefault((verdict.state, verdict.reason or f"{ways}."), []).append(verdict.site)
    leads = {"accepted": "Accepted by", "pending": "Awaits approval at", "refused": "Refused by"}
    return "\n".join(
        f"{leads[state]} {', '.join(sites)}: {text}" for (state, text), sites in answers.items()
    )
