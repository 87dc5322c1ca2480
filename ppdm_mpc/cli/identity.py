"""`ppdm identity`: make a member's key and card."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ppdm_mpc.cli.members import PATH
from ppdm_mpc.wording import printable

if TYPE_CHECKING:
    from ppdm_mpc.consortium.identity import Role


@click.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["site", "coordinator", "analyst", "consumer"], case_sensitive=False),
    required=True,
    help="A consumer may only query stored noisy releases.",
)
@click.option("--org", required=True, help="The organisation. It decides which jobs are safe.")
@click.option("--out", type=PATH, required=True, metavar="DIR")
@click.option(
    "--days", type=click.IntRange(1, 3650), default=730, show_default=True, help="Until it expires."
)
def identity(name: str, role: "Role", org: str, out: Path, days: int) -> None:
    """Make a member's private key and public card."""
    from ppdm_mpc.consortium.identity import CARD_FILE, KEY_FILE, Identity
    from ppdm_mpc.consortium.roster import legible

    made = Identity.create(name, role, org, days)
    made.save(out)
    click.echo(
        printable(
            f"{name} ({role}, {org}) is valid until {made.member.expires:%Y-%m-%d}.\n"
            f"Send {out / CARD_FILE} to whoever keeps the roster. "
            f"Keep {out / KEY_FILE} on this machine.\n"
            f"Card fingerprint: {legible(made.member.fingerprint)}"
        )
    )
