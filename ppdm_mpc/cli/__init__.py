"""The `ppdm` command. Its modules import the heavy libraries only when a command runs."""

from importlib import import_module

import click

from ppdm_mpc.cli.running import Commands

_COMMANDS = (
    *("demo", "mine", "split", "inspect", "rules", "hide", "lab"),
    *("identity", "roster", "doctor", "jobs", "query"),
)


class _Ppdm(Commands):
    """Each command is the function of that name in the module of that name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Ppdm)
@click.version_option(package_name="ppdm")
def main() -> None:
    """Mine frequent itemsets and rules from data that may not be pooled."""
