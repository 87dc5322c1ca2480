"""A consortium set up by the very commands of the three guides."""

import re
import shutil

from tests.deploy.machines import ROOT, Machine, write_baskets

SITES = ("north", "south", "east")


class Guide:
    def __init__(self, page):
        blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
        self.commands = "".join(blocks).splitlines()
        self.unused = set(self.commands)

    def __call__(self, words):
        """The one command that holds these words."""
        (command,) = (command for command in self.commands if words in command)
        self.unused.discard(command)
        return command


class Guided:
    """`places` gives each party's network namespace, if it has one."""

    def __init__(self, folder, address, places=None):
        self.address, self.baskets = address, {}
        self.machines = {
            name: Machine(folder / name, (places or {}).get(name))
            for name in ("hub", "research", *SITES)
        }
        self.hub, self.analyst, self.north = map(self.machines.get, ("hub", "research", "north"))
        self.guides = [Guide(f"{role}.md") for role in ("coordinator", "analyst", "operator")]
        self.coordinator_guide, self.analyst_guide, self.operator_guide = self.guides

    def enrol(self):
        self.hub.run(self.coordinator_guide("ppdm identity"))
        self.analyst.run(self.analyst_guide("ppdm identity"))
        for name in SITES:
            command = self.operator_guide("ppdm identity")
            self.machines[name].run(command.replace("north", name).replace("North", name.title()))
            self.baskets[name] = write_baskets(self.machines[name].folder / "visits.csv", name)

    def share_roster(self):
        members = {name: m for name, m in self.machines.items() if m is not self.hub}
        (cards := self.hub.folder / "cards").mkdir()
        for name, machine in members.items():
            shutil.copy(machine.folder / "identity/member.toml", cards / f"{name}.toml")
        command = self.coordinator_guide("ppdm roster").replace(
            "hub.example.org:7443", self.address
        )
        made = self.hub.run(command)
        for machine in members.values():
            shutil.copy(self.hub.folder / "roster.toml", machine.folder)
        assert self.north.run(self.operator_guide("ppdm roster")) == made
        assert self.analyst.run(self.analyst_guide("ppdm roster")) == made

    def serve(self, **extras):
        listen = f" --listen {self.address}" * self.address.startswith("127.")
        self.hub.start(self.coordinator_guide("serve") + listen)
        for name in SITES:
            self.machines[name].start(f"{self.operator_guide('serve')} {extras.get(name, '')}")
        for name in SITES:
            self.machines[name].await_log('"connected"')

    @property
    def pooled(self):
        return [basket for baskets in self.baskets.values() for basket in baskets]

    def stop(self):
        return [code for machine in reversed(self.machines.values()) for code in machine.stop()]
