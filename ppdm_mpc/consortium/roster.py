"""The list of members. It is all the trust there is: no authority stands behind it."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from ppdm_mpc.codec import encode
from ppdm_mpc.consortium.documents import read_document, toml_lines, write_document
from ppdm_mpc.consortium.identity import Identity, Member, Role
from ppdm_mpc.errors import InputError, RefusedError

NOTICE = timedelta(days=60)

_ADDRESS = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+):(\d{1,5})", re.I | re.A)


@dataclass(frozen=True)
class Roster:
    address: str  # the coordinator's
    members: tuple[Member, ...]

    @classmethod
    def of(cls, members: Iterable[Member], address: str) -> "Roster":
        return cls(address, tuple(members))

    def __post_init__(self) -> None:
        address = _ADDRESS.fullmatch(self.address)
        if not address or int(address[2]) > 65535:
            raise InputError(f"The address must be HOST:PORT, not {self.address!r:.80}.")
        coordinators = sum(member.role == "coordinator" for member in self.members)
        if coordinators != 1:
            raise InputError(f"A roster needs the card of one coordinator, not {coordinators}.")
        names = Counter(member.name.casefold() for member in self.members)
        keys = Counter(member.public_key.public_numbers() for member in self.members)
        for member in self.members:
            if names[member.name.casefold()] > 1:
                raise InputError(f"Two members are called {member.name}. Give each its own name.")
            if keys[member.public_key.public_numbers()] > 1:
                raise InputError(f"{member.name} shares its key with another member.")
        # Safety turns on who shares an organisation, so "Acme" must not pass for other than "ACME".
        spellings: dict[str, str] = {}
        for org in (member.org for member in self.members):
            first = spellings.setdefault("".join(filter(str.isalnum, org.casefold())), org)
            if first != org:
                raise InputError(
                    f"{first} and {org} look like one organisation. Spell it one way, in a new "
                    "identity for the member concerned."
                )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Roster":
        return read_document(Path(path), cls, "a roster, as `ppdm roster` writes it")

    def save(self, path: str | os.PathLike[str]) -> None:
        cards = "".join(f"\n[[members]]\n{toml_lines(**asdict(m))}" for m in self.members)
        title = "A ppdm roster. It is public. See its fingerprint with: ppdm roster --from FILE"
        write_document(Path(path), title, toml_lines(address=self.address) + cards)

    @cached_property
    def fingerprint(self) -> str:
        """Covers every member. The address is left out, as nothing is trusted for being there."""
        return sha256(encode(["ppdm/1 roster", sorted(m.der for m in self.members)])).hexdigest()

    @property
    def coordinator(self) -> Member:
        return next(member for member in self.members if member.role == "coordinator")

    @property
    def sites(self) -> tuple[Member, ...]:
        return tuple(member for member in self.members if member.role == "site")

    def member(self, name: str) -> Member:
        for member in self.members:
            if member.name == name:
                return member
        raise RefusedError(f"{name!r:.80} is not on the roster.")

    def presenting(self, certificate: bytes | str) -> Member:
        """The member whose certificate this is, in PEM or DER."""
        shown = certificate.encode() if isinstance(certificate, str) else certificate
        for member in self.members:
            if shown == member.der or shown.split() == member.certificate.encode().split():
                return check_current(member)
        raise RefusedError("This certificate is not on the roster. Ask to be added to it.")

    def check_holds(self, identity: Identity, *roles: Role) -> None:
        """Refuse an identity that is absent, expired or, if roles are given, in none of them."""
        own = identity.member
        if own not in self.members:
            renewed = any(member.name == own.name for member in self.members)
            raise RefusedError(
                f"The roster has another certificate for {own.name}. Use the matching identity."
                if renewed
                else f"{own.name} is not on the roster. Send your card to whoever keeps it."
            )
        if roles and own.role not in roles:
            raise RefusedError(f"{own.name} has the role {own.role}, not {' or '.join(roles)}.")
        check_current(own)

    def changed(self, cards: Iterable[Member], removed: Iterable[str] = ()) -> "Roster":
        """Add members, renew those whose names are here already, and remove others."""
        cards = tuple(cards)
        gone = {self.member(name).name for name in removed} | {card.name for card in cards}
        return Roster(self.address, (*(m for m in self.members if m.name not in gone), *cards))

    def expiry_notices(self) -> list[str]:
        now = datetime.now(UTC)
        return [_expiry(member, now) for member in self.members if member.expires - now < NOTICE]


def check_current(member: Member) -> Member:
    if member.expires < (now := datetime.now(UTC)):
        raise RefusedError(_expiry(member, now))
    return member


def legible(fingerprint: str) -> str:
    """The first 128 bits, in groups that can be read out over the telephone."""
    return " ".join(fingerprint[at : at + 4] for at in range(0, 32, 4))


def _expiry(member: Member, now: datetime) -> str:
    verb = "expired" if member.expires < now else "expires"
    return (
        f"The certificate of {member.name} {verb} on {member.expires:%Y-%m-%d}. "
        "Renew it: make a new identity of that name, and put its card on the roster."
    )
