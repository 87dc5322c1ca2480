"""Which protocols and releases are safe, given the organisations behind a job's parties.

A party is neutral when its organisation holds no data in the job.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ppdm_mpc.consortium.combinations import clash_between
from ppdm_mpc.job import Job, Partition, ProtocolName, Release

PROTOCOLS: tuple[ProtocolName, ...] = ("masking", "ot", "paillier")  # fastest first
RELEASES: tuple[Release, ...] = ("counts", "patterns", "noisy")  # fullest first


@dataclass(frozen=True)
class Setting:
    """The organisation of each party."""

    sites: Mapping[str, str]  # by the site's name, in the job's order
    coordinator: str
    analyst: str

    @property
    def holders(self) -> frozenset[str]:
        return frozenset(self.sites.values())

    @property
    def hosts(self) -> frozenset[int]:
        """The sites of the coordinator's organisation."""
        return frozenset(i for i, org in enumerate(self.sites.values()) if org == self.coordinator)


@dataclass(frozen=True)
class Choice:
    protocol: ProtocolName
    release: Release

    def applied_to(self, job: Job) -> Job:
        return replace(job, protocol=self.protocol, release=self.release)


@dataclass(frozen=True)
class Safety:
    protocols: tuple[ProtocolName, ...]  # fastest first
    releases: tuple[Release, ...]  # fullest first
    dangers: Mapping[str, str]  # why each of the others is not safe


def assess(partition: Partition, setting: Setting, trusted: Collection[str] = ()) -> Safety:
    """What is safe. A site may name organisations that it trusts with exact counts."""
    found = {
        "masking": _masking_danger(partition, setting),
        "ot": _two_party_danger(setting),
        "paillier": _two_party_danger(setting),
        "counts": _counts_danger(partition, setting, trusted),
    }
    for protocol in PROTOCOLS:
        found[protocol] = (
            clash_between(f"--protocol {protocol}", f"--partition {partition}") or found[protocol]
        )
    dangers = {name: danger for name, danger in found.items() if danger}
    return Safety(
        tuple(protocol for protocol in PROTOCOLS if protocol not in dangers),
        tuple(release for release in RELEASES if release not in dangers),
        dangers,
    )


def _masking_danger(partition: Partition, setting: Setting) -> str:
    if not setting.hosts:
        return ""
    if partition != "horizontal":
        return (
            f"{setting.coordinator} holds data and runs the coordinator, which deals the masks, "
            "so it could read the other sites' rows and ids"
        )
    if len(setting.holders - {setting.coordinator}) < 2:
        return (
            "its comparison is shared among the sites outside the coordinator's organisation, "
            "and unless they belong to two organisations, one could read every count"
        )
    return ""


def _two_party_danger(setting: Setting) -> str:
    return "" if len(setting.sites) == 2 else f"it serves two sites, not {len(setting.sites)}"


def _counts_danger(partition: Partition, setting: Setting, trusted: Collection[str]) -> str:
    readers = setting.holders & {setting.coordinator, setting.analyst}
    if not (untrusted := sorted(readers - set(trusted))):
        return ""
    who = " and ".join(untrusted)
    if partition != "horizontal":
        return f"{who} would see exact counts, which are equations for the other sites' columns"
    if len(setting.holders - readers) < 2:
        return f"{who} would see exact totals, and a total less one's own count is the other's"
    return ""
