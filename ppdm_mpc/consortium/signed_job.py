"""A job as its analyst signed it. The coordinator carries it, and cannot change it unseen."""

import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, fields
from fractions import Fraction
from hashlib import sha256

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster, check_current, legible
from ppdm_mpc.consortium.safety import Choice, Setting
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError, RefusedError
from ppdm_mpc.job import MOST_SITES, Job
from ppdm_mpc.options import flag

_ID = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Order:
    """All that the signature covers."""

    id: str
    analyst: str
    time: int  # of signing, in Unix seconds
    roster: str  # its fingerprint
    sites: tuple[str, ...]
    job: Job
    data: Dataset  # what the job would change in the way that sites read their data

    def setting(self, roster: Roster) -> Setting:
        sites = {name: roster.member(name).org for name in self.sites}
        return Setting(sites, roster.coordinator.org, roster.member(self.analyst).org)

    def options(self, most: int | None = None) -> str:
        """As on a command line, with at most `most` entries of each list."""
        return " ".join(
            flag(field.name) + ("" if value is True else f" {_word(value, most)}")
            for options in (self.job, self.data)
            for field in fields(options)
            if (value := getattr(options, field.name)) != field.default
        )


@dataclass(frozen=True)
class SignedJob:
    analyst: str
    content: bytes  # an encoded order, which nobody decodes before checking the signature
    signature: bytes

    @property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    def open(self, roster: Roster) -> Order:
        """The order, if an analyst on this roster signed it for this roster."""
        signer = check_current(roster.member(self.analyst))
        if signer.role != "analyst":
            raise RefusedError(f"{signer.name} is a {signer.role}. Only an analyst may sign jobs.")
        if not signer.verifies("job", self.content, self.signature):
            raise RefusedError(f"The job is not as {signer.name} signed it. It was altered.")
        order = decode(self.content, Order)
        if order.analyst != signer.name or not _ID.fullmatch(order.id):
            raise RefusedError(f"The job that {signer.name} signed has a false author or id.")
        if order.roster != roster.fingerprint:
            raise RefusedError(
                f"The job was signed under the roster {legible(order.roster)}, and ours is "
                f"{legible(roster.fingerprint)}. Bring all members to one roster, and submit again."
            )
        _check_sites(order.sites, roster)
        return order

    def context(self, choice: Choice, attempt: int | str | bytes) -> bytes:
        """What an attempt's keys are bound to, so that parties told different things share none."""
        return sha256(encode(["ppdm/1 attempt", self.content, choice, attempt])).digest()


def sign_job(
    identity: Identity, roster: Roster, job: Job, sites: Iterable[str], data: Dataset | None = None
) -> SignedJob:
    name, sites = identity.member.name, tuple(sites)
    _check_sites(sites, roster)
    now, brought = int(time.time()), data or Dataset()
    content = encode(
        Order(secrets.token_hex(8), name, now, roster.fingerprint, sites, job, brought)
    )
    return SignedJob(name, content, identity.sign("job", content))


def _check_sites(sites: tuple[str, ...], roster: Roster) -> None:
    if not 2 <= len(sites) <= MOST_SITES or len(set(sites)) < len(sites):
        raise InputError(
            f"A job needs 2 to {MOST_SITES} different sites, and this one has {len(set(sites))}. "
            "Check which sites publish the data set."
        )
    for name in sites:
        if roster.member(name).role != "site":
            raise RefusedError(f"{name} is not a site, so it cannot hold a job's data.")


def _word(value: object, most: int | None) -> str:
    if isinstance(value, tuple):
        words = [_word(each, most) for each in value[:most]]
        rest = len(value) - len(words)
        return f"[{', '.join(words)}{f' and {rest} more' * bool(rest)}]"
    if isinstance(value, Fraction):
        return f"{float(value):.15g}"
    return repr(value) if isinstance(value, str) and not value.isidentifier() else str(value)
