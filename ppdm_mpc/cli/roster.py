"""`ppdm roster`: make, change or show the list of members."""

from dataclasses import replace
from pathlib import Path

import click

from ppdm_mpc.cli.members import PATH
from ppdm_mpc.errors import InputError
from ppdm_mpc.wording import printable


@click.command()
@click.argument("cards", nargs=-1, type=PATH, metavar="CARD...")
@click.option("--address", metavar="HOST:PORT", help="Where members reach the coordinator.")
@click.option("--from", "base", type=PATH, metavar="FILE", help="A roster to show or change.")
@click.option("--remove", multiple=True, metavar="NAME", help="Take this member off the roster.")
@click.option("--out", type=PATH, metavar="FILE", help="Where to write the roster.")
def roster(
    cards: tuple[Path, ...],
    address: str | None,
    base: Path | None,
    remove: tuple[str, ...],
    out: Path | None,
) -> None:
    """Make a roster from members' cards, or show or change one.

    With --from, a card adds its member, or renews the member of that name.
    """
    from ppdm_mpc.consortium.identity import Member
    from ppdm_mpc.consortium.roster import Roster, check_current, legible

    if base is None and (address is None or remove):
        raise InputError("Give cards and an --address for a new roster, or an old one as --from.")
    if out is None and (cards or remove or address):
        raise InputError("Give --out FILE, to say where the roster goes.")
    if out is not None and out.exists() and out.stat().st_size:
        Roster.load(out)  # only a roster is ever overwritten
    members = [check_current(Member.load(card)) for card in cards]
    old = Roster.load(base) if base else None
    if old is None:
        new = Roster.of(members, address or "")
    else:
        new = replace(old.changed(members, remove), address=address or old.address)
    if out is not None:
        new.save(out)

    rows = [("name", "role", "organisation", "expires", "card fingerprint")] + [
        (m.name, m.role, m.org, f"{m.expires:%Y-%m-%d}", legible(m.fingerprint))
        for m in new.members
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [f"Coordinator: {new.address}", f"Roster fingerprint: {legible(new.fingerprint)}"]
    if old is not None and old.fingerprint != new.fingerprint:
        lines.append("It takes effect when the coordinator and the sites restart with this file.")
    click.echo(printable("\n".join([*lines, *new.expiry_notices()])))
