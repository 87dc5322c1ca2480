"""Who may call what, and what a party that breaks the rules can bring about."""

import logging
from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from ppdm_mpc.cli import main
from ppdm_mpc.cluster.caller import Caller
from ppdm_mpc.cluster.survey import survey
from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.errors import (
    InputError,
    LimitError,
    PeerError,
    PpdmError,
    RefusedError,
    UnreachableError,
)
from ppdm_mpc.net import calls
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.net.lane import Lane
from ppdm_mpc.protocols import keys
from ppdm_site.audit import AuditLog
from tests.coordinator.running import Running, until

ANALYSTS_CALLS = ["Locate", "Submit", "Follow", "List", "Recall", "Fetch", "Cancel", "Delete"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Running(tmp_path_factory.mktemp("service")) as running:
        yield running.start_sites(policy='layout = "baskets"\nepsilon = 1000')


def call(running, identity, name, payload=b"", roster=None):
    roster = roster or running.roster
    with closing(Caller(roster, identity)) as caller, calls.our_errors(roster.address):
        request = iter([payload]) if name == "Attend" else payload
        answer = calls.stub(caller._channel, name)(request, 60, calls.metadata(roster.fingerprint))
        return answer if isinstance(answer, bytes) else list(answer)


def submit(running, caller, signed):
    payload = pb.Submission(signed_job=encode(signed)).SerializeToString()
    return pb.JobStatus.FromString(call(running, running.members[caller], "Submit", payload)).id


def logged(caplog, event):
    return [record.facts for record in caplog.records if record.getMessage() == event]


def test_a_job_is_exact_and_its_cost_is_recorded(running):
    result = running.analyst.mine(min_count=40)
    assert running.is_exact(result)
    record = result.record
    assert record.sites == ("a", "b", "c") and record.rounds > 10
    assert 0 < sum(phase.bytes_sent for phase in record.phases) <= record.bytes_sent


@pytest.mark.parametrize(
    ("member", "forbidden"),
    [
        ("a", [*ANALYSTS_CALLS, "Query"]),
        ("reader", [*ANALYSTS_CALLS, "Attend"]),
        ("analyst", ["Attend"]),
        ("hub", [*ANALYSTS_CALLS, "Query", "Attend"]),
    ],
)
def test_a_call_outside_ones_role_is_refused_and_logged(running, caplog, member, forbidden):
    for name in forbidden:
        with pytest.raises(RefusedError, match="role"):
            call(running, running.members[member], name)
    assert [(f["caller"], f["call"]) for f in logged(caplog, "refused")] == [
        (member, name) for name in forbidden
    ]


@pytest.mark.parametrize(("name", "role"), [("mallory", "analyst"), ("a", "site")])
def test_an_outsider_gets_no_connection_even_under_a_members_name(running, name, role):
    outsider = Identity.create(name, role, name.upper())
    for attempt in ("Survey", "Attend"):
        with pytest.raises(UnreachableError, match="does not accept this certificate"):
            call(running, outsider, attempt)


def test_members_talk_to_no_other_coordinator(running):
    other = running.roster.changed([Identity.create("hub", "coordinator", "N").member])
    with pytest.raises(UnreachableError):
        call(running, running.members["analyst"], "Survey", roster=other)


def test_another_roster_or_version_is_refused_by_name_and_may_still_survey(running, monkeypatch):
    other = running.roster.changed([], ["reader"])
    with pytest.raises(RefusedError, match=f"roster {other.fingerprint[:4]}"):
        running.client("analyst", other).jobs()
    monkeypatch.setattr(calls, "VERSION", 2)
    with pytest.raises(RefusedError, match="wire format 2, and the coordinator 1"):
        running.client("analyst").jobs()
    answer = survey(other, running.members["analyst"])
    assert answer.roster == running.roster.fingerprint
    assert [(site.online, dict(site.datasets)) for site in answer.sites] == [
        (True, {"data": ""})
    ] * 3


def test_an_analyst_reaches_only_its_own_jobs(running):
    job, rival = running.analyst.submit(min_count=100), running.client("rival")
    for attempt in (rival.status, rival.recall, rival.fetch, rival.cancel, rival.delete):
        with pytest.raises(InputError, match="no job"):
            attempt(job)
    with pytest.raises(InputError, match="no job"):
        call(running, running.members["rival"], "Fetch", pb.JobId(id=job).SerializeToString())
    assert rival.jobs() == []
    assert running.is_exact(running.analyst.fetch(job))


def test_a_replayed_altered_or_borrowed_job_is_refused(running, caplog):
    signed = running.members.sign(min_count=100)
    with pytest.raises(RefusedError, match="rival may not submit"):
        submit(running, "rival", signed)
    lowered = signed.content.replace(
        encode("min_count") + encode(100), encode("min_count") + b"\x0b"
    )
    with pytest.raises(RefusedError, match="altered"):
        submit(running, "analyst", replace(signed, content=lowered))
    job = submit(running, "analyst", signed)
    running.analyst.wait(job)
    running.analyst.delete(job)
    with pytest.raises(RefusedError, match="submitted before"):
        submit(running, "analyst", signed)
    assert len(logged(caplog, "refused")) == 3


def test_a_refusal_names_the_site_and_the_rule_and_a_dry_run_runs_nothing(running):
    with pytest.raises(RefusedError, match=r"Refused by a, b, c.*min_count"):
        running.analyst.mine(min_count=1)
    assert {v.state for v in running.analyst.dry_run(min_count=1)} == {"refused"}
    assert {v.state for v in running.analyst.dry_run(min_count=50)} == {"accepted"}
    job = running.analyst.jobs()[-1]
    assert job.attempts == 0
    with pytest.raises(InputError, match="dry run"):
        running.analyst.fetch(job.id)
    with pytest.raises(InputError, match="Choose --dataset from: data"):
        running.analyst.mine(dataset="other", min_count=50)


def tamper(monkeypatch, towards, change):
    """Have `change(lane, step, payload)` choose what is sent on lanes to that peer."""
    send = Lane.send

    async def tampered(lane, step, payload):
        for message in change(lane, step, payload) if lane.peer == towards else [(step, payload)]:
            await send(lane, *message)

    monkeypatch.setattr(Lane, "send", tampered)


def test_a_coordinator_that_swaps_an_ephemeral_key_is_caught_and_audited(running, monkeypatch):
    def swap(_lane, step, payload):
        try:
            a, b, c = (decode(offer, keys._Offer) for offer in decode(payload, list[bytes]))
        except (PeerError, ValueError):
            return [(step, payload)]
        return [(step, encode([encode(o) for o in (a, replace(b, point=c.point), c)]))]

    tamper(monkeypatch, "a", swap)
    with pytest.raises(PeerError, match="At a: The ephemeral key given for b"):
        running.analyst.mine(min_count=100)
    audit = b"".join(path.read_bytes() for path in (running.folder / "a").glob("audit*"))
    assert b"ephemeral key given for b" in audit


def test_a_site_cannot_answer_for_another(running, monkeypatch):
    def pose(_lane, step, payload):
        return [(step, payload.replace(encode("site") + encode("a"), encode("site") + encode("b")))]

    tamper(monkeypatch, "the coordinator", pose)
    with pytest.raises(PeerError, match="a gave a verdict under another name"):
        running.analyst.mine(min_count=100)


@settings(max_examples=12)
@given(
    st.integers(0, 40),
    st.sampled_from(["short", "long", "twice", "stray", "early end"]),
    st.booleans(),
)
def test_a_malformed_or_misplaced_message_fails_that_job_alone(running, place, fault, by_site):
    first, seen = {}, []

    def spoil(lane, step, payload):
        if not step.startswith("/") or first.setdefault("lane", lane) is not lane:
            return [(step, payload)]
        seen.append(step)
        if len(seen) != min(place, 12) + 1:
            return [(step, payload)]
        return {
            "short": [(step, payload[:-1] if payload else b"\xc1")],
            "long": [(step, payload + bytes(2 << 20))],
            "twice": [(step, payload)] * 2,
            "stray": [("/stray", b""), (step, payload)],
            "early end": [("Done", b"")],
        }[fault]

    with pytest.MonkeyPatch.context() as patch:
        tamper(patch, "the coordinator" if by_site else "b", spoil)
        endings = []
        for job in [running.analyst.submit(min_count=150) for _ in range(2)]:
            try:
                endings.append(running.is_exact(running.analyst.fetch(job)))
            except PeerError:
                endings.append("failed")
    assert set(endings) == {True, "failed"}


@given(st.sampled_from([*ANALYSTS_CALLS, "Query", "Survey"]), st.binary(max_size=40))
def test_any_bytes_in_a_call_get_an_answer_or_an_error_of_ours(running, caplog, name, payload):
    try:
        call(running, running.members["rival"], name, payload)
    except PpdmError as error:
        assert isinstance(error, InputError | PeerError | RefusedError)
    assert not logged(caplog, "fault")


def test_an_oversized_call_is_refused(running):
    with pytest.raises(LimitError):
        call(running, running.members["analyst"], "Submit", bytes(34 << 20))


def test_the_coordinator_keeps_each_sites_latest_audit_head(running):
    before = survey(running.roster, running.members["a"]).audit_head
    running.analyst.mine(min_count=100)
    log = AuditLog(running.folder / "a", running.members["a"])
    until(lambda: survey(running.roster, running.members["a"]).audit_head == log.head() != before)
    assert survey(running.roster, running.members["analyst"]).audit_head == b""


def test_a_consumer_gets_rules_of_a_noisy_release_only_and_no_site_hears(
    running, monkeypatch, tmp_path, caplog
):
    reader, exact = running.client("reader"), running.analyst.submit(min_count=40)
    running.analyst.wait(exact)
    with pytest.raises(InputError, match="no noisy release"):
        reader.query(job=exact)
    catalogue = [f"item{number}" for number in range(5)]
    release = running.analyst.mine(min_count=60, release="noisy", epsilon=50, catalogue=catalogue)
    with pytest.raises(InputError, match="no such noisy release"):
        reader.query(job=exact)

    heard = []
    tamper(monkeypatch, "a", lambda _lane, *message: heard.append(message) or [message])
    question = {"min_confidence": 0.3, "consequent": "item0", "top": 3}
    answer = reader.query(**question)
    assert answer.height == 3 and answer.equals(release.rules(**question))

    running.roster.save(tmp_path / "roster.toml")
    running.members["reader"].save(tmp_path / "reader")
    flags = ["query", "--roster", f"{tmp_path}/roster.toml", "--identity", f"{tmp_path}/reader"]
    flags += ["--consequent", "item0", "--top", "3"]
    caplog.set_level(logging.ERROR)
    assert "3 rules." in CliRunner().invoke(main, flags).output
    assert CliRunner().invoke(main, [*flags, "--out", f"{tmp_path}/r.csv"]).exit_code == 0
    assert (tmp_path / "r.csv").read_text().count('"[""item0""]"') == 3
    assert not heard
