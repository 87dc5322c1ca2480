"""The items of a join. They are anonymous numbers until they are found frequent, and then named."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Flags, Indices
from ppdm_mpc.data.transactions import Transactions, name_key
from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.job import Job
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.public import publish
from ppdm_mpc.protocols.set_union import LONGEST_NAME, MOST_NAMES


@dataclass(frozen=True, repr=False)
class Listing:
    """The items that may be frequent: site by site, and in a secret order at each."""

    owners: Indices  # the site of each
    places: Indices  # for each of this site's own items, its place in the list, or -1


@dataclass(frozen=True)
class Named:
    names: list[str]  # sorted
    owners: list[str]
    places: Indices  # of each in the listing


async def list_items(party: Party, job: Job, data: Transactions, hopeful: Flags) -> Listing:
    """List the `hopeful` items that the job's catalogue allows. All parties learn how many."""
    party = party.step("listing")
    if job.catalogue:
        hopeful = hopeful & (data.places_in(job.catalogue) >= 0)
    sizes = await publish(party, int(hopeful.sum()), int)
    if not all(0 <= size <= MOST_NAMES for size in sizes):
        raise LimitError(f"A site has over {MOST_NAMES:,} distinct items. Leave out id columns.")
    places = np.full(len(data.names), -1, np.int32)
    if not party.is_coordinator:
        order = party.stream(party.keys.own, "order").permutation(sizes[party.index])
        places[hopeful] = sum(sizes[: party.index]) + order
    return Listing(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), places)


async def name_items(
    party: Party, job: Job, data: Transactions, listing: Listing, frequent: Flags
) -> Named:
    """Each site tells the names of its frequent items."""
    own = np.flatnonzero(np.append(frequent, False)[listing.places])
    own = own[np.argsort(listing.places[own])].tolist()
    if job.catalogue:
        catalogue = data.distinct(job.catalogue)
        spelled = [catalogue[place] for place in data.places_in(catalogue)[own]]
    else:
        spelled = [_usual_spelling(data, item) for item in own]
    if any(len(name.encode()) > LONGEST_NAME for name in spelled):
        raise LimitError(f"A frequent item's name is over {LONGEST_NAME:,} bytes. Shorten it.")
    told, places = await publish(party, spelled, list[str]), np.flatnonzero(frequent)
    sites = [site for site, names in enumerate(told) for _ in names]
    if sites != listing.owners[places].tolist():
        raise PeerError("A site did not give one name for each of its frequent items.")
    owners = [party.name_of(site) for site in sites]
    names = told_apart([name for names in told for name in names], owners, data.exact_case)
    order = sorted(range(len(names)), key=names.__getitem__)
    return Named(
        [names[i] for i in order], [owners[i] for i in order], places[order].astype(np.int32)
    )


def _usual_spelling(data: Transactions, item: int) -> str:
    spellings = data.spellings.get(item) or {data.names[item]: 1}
    return max(spellings, key=lambda spelling: (spellings[spelling], spelling))


def told_apart(names: list[str], owners: list[str], exact_case: bool) -> list[str]:
    """Put the site in front of each name that another site has too, even as a result of this."""
    shown, bare = list(names), set(range(len(names)))
    while True:
        keys = list(map(name_key(exact_case), shown))
        uses = Counter(keys)
        clashing = {i for i in bare if uses[keys[i]] > 1}
        if not clashing:
            return shown
        bare -= clashing
        for i in clashing:
            shown[i] = f"{owners[i]}:{names[i]}"
