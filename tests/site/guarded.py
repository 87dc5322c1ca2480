"""One site's gatekeeper, with real files, among members made in memory."""

from ppdm_mpc.consortium.verdict import settle
from ppdm_site.config import load_config
from ppdm_site.gatekeeper import Gatekeeper
from tests.consortium.members import Members

PEOPLE = "id,age,town,illness\n" + "".join(
    f"{n},{20 + n % 50},town{n % 3},illness{n % 4}\n" for n in range(137)
)


class Guarded:
    """The site `a`, which publishes 137 rows as `data`. `config` is the rest of that section."""

    def __init__(self, folder, config="", content=None, members=None):
        self.members, self.folder = members or Members(), folder
        self.file, self.state, self.remarks = folder / "data.csv", folder / "state", []
        self.file.write_text(content or "tea,jam\n" * 100 + "tea,secret\n" * 37)
        (folder / "site.toml").write_text(f'[datasets.data]\npath = "data.csv"\n{config}')
        self.restart()

    def restart(self):
        config, members = load_config(self.folder / "site.toml"), self.members
        self.gate = Gatekeeper(
            members.roster, members["a"], config, self.state, self.remarks.append
        )

    def review(self, **options):
        return self.gate.review(self.members.sign(**options))

    def admit(self, signed, attempt=1):
        verdict = self.gate.review(signed)
        assert verdict.state != "pending", verdict.reason
        return self.gate.admit(signed, settle(self.job(signed), [verdict]), attempt)

    def run(self, **options):
        return self.admit(self.members.sign(**options))

    def job(self, signed):
        return signed.open(self.members.roster).job

    def id(self, signed):
        return signed.open(self.members.roster).id
