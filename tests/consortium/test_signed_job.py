from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppdm_mpc.codec import decode, encode
from ppdm_mpc.consortium.safety import Choice
from ppdm_mpc.consortium.signed_job import SignedJob
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import InputError, RefusedError
from ppdm_mpc.job import Job
from tests.consortium.members import Members

MEMBERS = Members()
SIGNED = MEMBERS.sign(min_support="1%", data={"ranges": "age=30,50"})


def test_a_job_arrives_as_it_was_signed():
    order = decode(encode(SIGNED), SignedJob).open(MEMBERS.roster)
    assert (order.analyst, order.sites) == ("analyst", ("a", "b", "c"))
    assert (order.job, order.data) == (Job.of(min_support=0.01), Dataset.of(ranges="age=30,50"))


@given(st.integers(0, len(SIGNED.content) - 1), st.integers(1, 255))
def test_any_altered_byte_is_refused(place, change):
    content = bytearray(SIGNED.content)
    content[place] ^= change
    with pytest.raises(RefusedError, match="altered"):
        replace(SIGNED, content=bytes(content)).open(MEMBERS.roster)


@pytest.mark.parametrize("role", ["site", "consumer"])
def test_only_an_analyst_signs_jobs(role):
    members = Members()
    members.add("other", role)
    with pytest.raises(RefusedError, match="Only an analyst"):
        members.sign("other", min_count=10).open(members.roster)


def test_one_analyst_cannot_sign_for_another():
    members = Members()
    other = members.add("other", "analyst")
    content = members.sign(min_count=10).content
    with pytest.raises(RefusedError, match="false author"):
        SignedJob("other", content, other.sign("job", content)).open(members.roster)


def test_a_signature_for_another_purpose_is_worth_nothing():
    signature = MEMBERS["analyst"].sign("audit entry", SIGNED.content)
    with pytest.raises(RefusedError, match="altered"):
        replace(SIGNED, signature=signature).open(MEMBERS.roster)


def test_a_job_dies_with_its_roster():
    with pytest.raises(RefusedError, match="signed under the roster"):
        SIGNED.open(MEMBERS.roster.changed([], ["c"]))
    with pytest.raises(RefusedError, match="not on the roster"):
        SIGNED.open(MEMBERS.roster.changed([], ["analyst"]))


def test_a_job_needs_two_different_sites():
    for sites in ("a", "aa", "aab"):
        with pytest.raises(InputError, match="different sites"):
            MEMBERS.sign(sites=sites, min_count=10)
    with pytest.raises(RefusedError, match="hub is not a site"):
        MEMBERS.sign(sites=["a", "hub"], min_count=10)


def test_keys_are_bound_to_the_job_the_choice_and_the_attempt():
    counts, patterns = Choice("masking", "counts"), Choice("masking", "patterns")
    twin = MEMBERS.sign(min_support="1%", data={"ranges": "age=30,50"})
    contexts = [(SIGNED, counts, 1), (SIGNED, counts, 2), (SIGNED, patterns, 1), (twin, counts, 1)]
    assert len({signed.context(*rest) for signed, *rest in contexts}) == 4
