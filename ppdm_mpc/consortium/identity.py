"""A member's P-256 key, which never leaves its machine, and its self-signed public card."""

import os
import re
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ppdm_mpc.consortium.documents import read_document, replace_file, toml_lines, write_document
from ppdm_mpc.errors import InputError

Role = Literal["site", "coordinator", "analyst", "consumer"]

# Members pin the coordinator's very certificate, so its host name need not be in it.
TLS_NAME = "member.ppdm.invalid"
CARD_FILE, KEY_FILE = "member.toml", "key.pem"
USUAL_DAYS = 730

_NAME = re.compile(r"\w[\w .&'+-]*(?<! )")
_ECDSA = ec.ECDSA(SHA256())


@dataclass(frozen=True)
class Member:
    name: str
    role: Role
    org: str
    certificate: str  # PEM

    def __post_init__(self) -> None:
        _check_names(self.name, self.role, self.org)
        try:
            self._x509.verify_directly_issued_by(self._x509)
            constraints = self._x509.extensions.get_extension_for_class(x509.BasicConstraints)
        except (ValueError, TypeError, InvalidSignature, x509.ExtensionNotFound):
            raise InputError(f"The certificate of {self.name} is damaged. Ask for it.") from None
        # Certificates serve as TLS roots, so an authority, or a second one, would admit strangers.
        alone = self._x509.public_bytes(serialization.Encoding.PEM).decode() == self.certificate
        key = self._x509.public_key()
        is_p256 = isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == "secp256r1"
        if constraints.value.ca or not alone or not is_p256:
            raise InputError(f"The certificate of {self.name} was not made by `ppdm identity`.")
        if self._x509.subject != _subject(self.name, self.role, self.org):
            raise InputError(
                f"The name, role or organisation of {self.name} differs from its certificate's. "
                "To change them, make a new identity."
            )

    @cached_property
    def _x509(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.certificate.encode())

    @cached_property
    def der(self) -> bytes:
        return self._x509.public_bytes(serialization.Encoding.DER)

    @property
    def fingerprint(self) -> str:
        return self._x509.fingerprint(SHA256()).hex()

    @property
    def public_key(self) -> ec.EllipticCurvePublicKey:
        key = self._x509.public_key()
        assert isinstance(key, ec.EllipticCurvePublicKey)
        return key

    @property
    def begins(self) -> datetime:
        return self._x509.not_valid_before_utc

    @property
    def expires(self) -> datetime:
        return self._x509.not_valid_after_utc

    def verifies(self, purpose: str, content: bytes, signature: bytes) -> bool:
        try:
            self.public_key.verify(signature, _statement(purpose, content), _ECDSA)
        except InvalidSignature:
            return False
        return True

    @classmethod
    def load(cls, card: str | os.PathLike[str]) -> "Member":
        """Read a card, given its path or its folder."""
        path = Path(card, CARD_FILE) if Path(card).is_dir() else Path(card)
        return read_document(path, cls, f"a member's card ({CARD_FILE})")


@dataclass(frozen=True, repr=False)
class Identity:
    member: Member
    key: ec.EllipticCurvePrivateKey

    @classmethod
    def create(cls, name: str, role: Role, org: str, days: float = USUAL_DAYS) -> "Identity":
        _check_names(name, role, org)
        key, subject = ec.generate_private_key(ec.SECP256R1()), _subject(name, role, org)
        expires = datetime.now(UTC) + timedelta(days)
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        certificate = (
            x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(min(expires, datetime.now(UTC)) - timedelta(1))  # for slow clocks
            .not_valid_after(expires)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(TLS_NAME)]), critical=False)
            .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
            .sign(key, SHA256())
        )
        pem = certificate.public_bytes(serialization.Encoding.PEM).decode()
        return cls(Member(name, role, org, pem), key)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Identity":
        member, path = Member.load(Path(folder, CARD_FILE)), Path(folder, KEY_FILE)
        try:
            pem = path.read_bytes()
            key = serialization.load_pem_private_key(pem, password=None)
        except OSError as error:
            raise InputError(
                f"Cannot read {path}: {error.strerror}. Give the folder that `ppdm identity` made."
            ) from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise InputError(f"{path} is damaged. Restore it, or make a new identity.") from None
        if os.name == "posix" and path.stat().st_mode & 0o077:
            raise InputError(f"Others can read the private key. Run: chmod 600 {path}")
        if not isinstance(key, ec.EllipticCurvePrivateKey) or key.public_key() != member.public_key:
            raise InputError(f"{path} is not the key of the card beside it.")
        return cls(member, key)

    def save(self, folder: str | os.PathLike[str]) -> None:
        if Path(folder, KEY_FILE).exists():
            raise InputError(f"{folder} holds an identity already. Choose a new folder.")
        replace_file(Path(folder, KEY_FILE), self.key_pem, 0o600)
        card = toml_lines(**asdict(self.member))
        write_document(Path(folder, CARD_FILE), "A ppdm member's card. It is public.", card)

    @property
    def key_pem(self) -> bytes:
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )

    def sign(self, purpose: str, content: bytes) -> bytes:
        return self.key.sign(_statement(purpose, content), _ECDSA)


def _statement(purpose: str, content: bytes) -> bytes:
    """A signature made for one purpose is worth nothing for another."""
    return f"ppdm/1 {purpose}\0".encode() + content


def _subject(name: str, role: str, org: str) -> x509.Name:
    parts = (NameOID.ORGANIZATION_NAME, NameOID.ORGANIZATIONAL_UNIT_NAME, NameOID.COMMON_NAME)
    return x509.Name(map(x509.NameAttribute, parts, (org, role, name)))


def _check_names(name: str, role: str, org: str) -> None:
    if role not in get_args(Role):
        raise InputError(f"A role is one of {', '.join(get_args(Role))}, not {role!r:.40}.")
    for text in (name, org):
        if not _NAME.fullmatch(text) or len(text.encode()) > 64:
            raise InputError(
                f"{text!r:.80} cannot name a member or an organisation. Start with a letter or "
                "digit, and use at most 64 bytes of letters, digits, spaces and . & ' + - _"
            )
