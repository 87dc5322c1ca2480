"""A consortium's identities and roster, made in memory."""

from ppdm_mpc.consortium.identity import Identity
from ppdm_mpc.consortium.roster import Roster
from ppdm_mpc.consortium.signed_job import sign_job
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job


class Members:
    """The site `a` belongs to the organisation `A`, and so on. `N` holds no data."""

    def __init__(self, sites="abc", coordinator="N", analyst="N", address="127.0.0.1:1"):
        self.sites = tuple(sites)
        made = [Identity.create(name, "site", name.upper()) for name in sites]
        made += [Identity.create("hub", "coordinator", coordinator)]
        made += [Identity.create("analyst", "analyst", analyst)]
        self.identities = {identity.member.name: identity for identity in made}
        self.roster = Roster.of([identity.member for identity in made], address)

    def __getitem__(self, name):
        return self.identities[name]

    def add(self, name, role, org="N", days=730):
        self.identities[name] = Identity.create(name, role, org, days)
        self.roster = self.roster.changed([self[name].member])
        return self[name]

    def sign(self, by="analyst", sites=None, data=None, **options):
        job, brought = Job.of(**options), Dataset.of(**(data or {}))
        return sign_job(self[by], self.roster, job, sites or self.sites, brought)
