from dataclasses import replace

import pytest
from click.testing import CliRunner

from ppdm_mpc.cli import main
from ppdm_mpc.consortium.identity import Identity, Member
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.errors import InputError, RefusedError
from tests.consortium.members import Members


@pytest.fixture
def ppdm(tmp_path, monkeypatch):
    """Runs a command in a folder with three identities and their roster."""
    monkeypatch.chdir(tmp_path)

    def run(command, exit_code=0):
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    for name, role in (("hub", "coordinator"), ("a", "site"), ("b", "site")):
        run(f"identity {name} --role {role} --org {name}-org --out {name}")
    run("roster hub/member.toml a/member.toml b --address hub.example:7443 --out roster.toml")
    return run


def test_only_the_owner_can_read_the_key_and_no_public_file_holds_it(ppdm, tmp_path):
    assert (tmp_path / "a/key.pem").stat().st_mode & 0o777 == 0o600
    for public in ("a/member.toml", "roster.toml"):
        assert "PRIVATE" not in (tmp_path / public).read_text()
    (tmp_path / "a/key.pem").chmod(0o640)
    with pytest.raises(InputError, match="chmod 600"):
        Identity.load("a")


def test_neither_command_overwrites_a_key(ppdm, tmp_path):
    key = (tmp_path / "a/key.pem").read_bytes()
    assert "already" in ppdm("identity a --role site --org x --out a", 2)
    assert "not a roster" in ppdm("roster --from roster.toml --out a/key.pem", 2)
    assert (tmp_path / "a/key.pem").read_bytes() == key


def test_a_member_is_added_renewed_and_removed(ppdm):
    ppdm("identity c --role consumer --org shop --out c")
    ppdm("roster c --from roster.toml --out roster.toml")
    assert Roster.load("roster.toml").presenting(Member.load("c").der).role == "consumer"

    ppdm("identity c --role consumer --org shop --out renewed")
    ppdm("roster renewed --from roster.toml --out roster.toml")
    Roster.load("roster.toml").check_holds(Identity.load("renewed"), "consumer")
    with pytest.raises(RefusedError, match="another certificate"):
        Roster.load("roster.toml").check_holds(Identity.load("c"))

    ppdm("roster --from roster.toml --remove c --out roster.toml")
    with pytest.raises(RefusedError, match="not on the roster"):
        Roster.load("roster.toml").presenting(Member.load("renewed").certificate)
    assert [member.name for member in Roster.load("roster.toml").members] == ["hub", "a", "b"]


def test_expiry_is_announced_ahead_and_then_enforced(ppdm):
    assert "Renew" not in ppdm("roster --from roster.toml")
    ppdm("identity soon --role analyst --org x --days 59 --out soon")
    assert "certificate of soon expires on" in ppdm("roster soon --from roster.toml --out r.toml")
    members = Members()
    late = members.add("late", "analyst", days=-1)
    with pytest.raises(RefusedError, match="late expired on"):
        members.roster.presenting(late.member.der)


def test_the_fingerprint_covers_the_members_but_not_their_order_or_the_address():
    members = Members()
    roster = members.roster
    assert Roster.of(reversed(roster.members), "[::1]:9").fingerprint == roster.fingerprint
    members.add("a", "site", "A")
    assert members.roster.fingerprint != roster.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('org = "a-org"', 'org = "neutral"', "differs from its certificate"),
        ('role = "site"', 'role = "analyst"', "differs from its certificate"),
        ("version = 1", "version = 2", "format version 2"),
        ("MII", "MIJ", "damaged"),
        ("hub.example:7443", "hub.example", "HOST:PORT"),
        ("[[members]]", "[[members", "TOML"),
    ],
)
def test_an_edited_roster_is_refused_with_the_cause(ppdm, tmp_path, old, new, message):
    file = tmp_path / "roster.toml"
    file.write_text(file.read_text().replace(old, new, 1))
    assert message in ppdm("roster --from roster.toml", 2)


def test_a_card_cannot_bring_a_second_certificate_into_the_trust_roots():
    card, stranger = (Identity.create(name, "site", "A").member for name in "ab")
    with pytest.raises(InputError, match="not made by"):
        replace(card, certificate=card.certificate + stranger.certificate)


@pytest.mark.parametrize(
    ("name", "role", "org", "message"),
    [
        ("second", "coordinator", "N", "one coordinator, not 2"),
        ("A", "site", "Z", "Two members are called"),
        ("z", "analyst", "a.", "look like one organisation"),
        ("z\x1b[2J", "site", "Z", "cannot name"),
    ],
)
def test_a_roster_that_could_mislead_is_refused(name, role, org, message):
    with pytest.raises(InputError, match=message):
        Members().add(name, role, org)


def test_names_in_any_script_survive_the_files(tmp_path):
    made = Identity.create("Hôpital St. Luc's", "site", "東京 & Co")
    made.save(tmp_path)
    assert Identity.load(tmp_path).member == made.member
