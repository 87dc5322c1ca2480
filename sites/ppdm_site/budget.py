"""`ppdm-site budget`: what noisy jobs have spent, whether or not the agent is running."""

import os
from fractions import Fraction
from pathlib import Path

import click

from ppdm_mpc.cli.members import PATH, state_option
from ppdm_mpc.errors import InputError
from ppdm_mpc.wording import printable
from ppdm_site import history, ledger
from ppdm_site.ledger import Ledger, Loss, total


@click.command()
@state_option
@click.option(
    "--config",
    type=PATH,
    metavar="FILE",
    help="The site.toml with today's budgets. Without it, those at the last spend are shown.",
)
def budget(state: Path, config: Path | None) -> None:
    """Show each data set's privacy budget, and the jobs that spent it."""
    if not any(os.path.exists(state / kept.FILE) for kept in (history, ledger)):  # noqa: PTH110
        raise InputError(f"No site has run in {state}. Give the --state of `ppdm-site serve`.")
    spends = Ledger(state).spends()
    budgets = {spend.dataset: spend.budget for spend in spends} | _granted(config)
    for dataset, most in sorted(budgets.items()):
        click.echo(printable(dataset))
        for name, spent, limit in zip(_NAMES, total(spends, dataset), most, strict=True):
            left = max(limit - spent, Fraction(0))
            click.echo(f"  {name:<8}{_g(spent)} spent of {_g(limit)}, {_g(left)} left")
        for spend in spends:
            if spend.dataset == dataset:
                epsilon, delta = map(_g, spend.loss)
                click.echo(printable(f"  {spend.time}  {spend.job}  {epsilon=!s} {delta=!s}"))
    if not budgets:
        click.echo("No noisy job has spent anything here.")


_NAMES = ("epsilon", "delta")


def _granted(config: Path | None) -> dict[str, Loss]:
    if config is None:
        return {}
    from ppdm_site.config import load_config

    datasets = load_config(config).datasets
    return {name: (d.policy.epsilon, d.policy.delta) for name, d in datasets.items()}


def _g(value: Fraction) -> str:
    return f"{float(value):.12g}"
