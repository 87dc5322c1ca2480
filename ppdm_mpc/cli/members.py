"""The options by which a command takes its place in a deployed consortium."""

from collections.abc import Callable
from pathlib import Path

import click

from ppdm_mpc.cli.running import F

PATH = click.Path(path_type=Path)

state_option = click.option(
    "--state", type=PATH, metavar="DIR", required=True, help="Where the service keeps its records."
)
metrics_option = click.option(
    "--metrics", metavar="HOST:PORT", help="Serve Prometheus metrics here."
)


def member_options(*, required: bool) -> Callable[[F], F]:
    """`--roster` and `--identity`, which the environment may give too."""

    def option(name: str, metavar: str, description: str) -> Callable[[F], F]:
        return click.option(
            f"--{name}",
            type=PATH,
            metavar=metavar,
            required=required,
            envvar=f"PPDM_{name.upper()}",
            show_envvar=True,
            help=description,
        )

    def decorate(command: F) -> F:
        command = option("identity", "DIR", "Your folder from `ppdm identity`.")(command)
        return option("roster", "FILE", "The consortium's roster.")(command)

    return decorate
