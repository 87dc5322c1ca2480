"""What hiding did: for the terminal, for effects.json and for the report."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ppdm_mpc.hiding.comparison import Comparison, Difference
from ppdm_mpc.report.page import render
from ppdm_mpc.wording import counted, printable

VERSION = 1
FILES = ("effects.json", "report.html")


@dataclass(frozen=True)
class Fate:
    """A sensitive pattern's count, confidence or utility, in the original and in the copy."""

    pattern: str
    before: dict[str, float]
    after: dict[str, float]
    shown: bool  # whether the original showed it, within the margin


@dataclass(frozen=True)
class Run:
    """What a method gives, once its copy has been read again."""

    comparison: Comparison
    fates: list[Fate]
    left: int  # the sensitive patterns that a count of the copy finds within the margin
    entries: Mapping[str, int]
    transactions: tuple[int, int]
    gap: float | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Effects:
    """They name the sensitive patterns, so they stay with the owner. Only `copy` is passed on."""

    copy: Path
    method: str
    thresholds: dict[str, float]
    transactions: dict[str, int]  # before and after
    sensitive: list[Fate]
    sensitive_left: int
    entries: dict[str, int]  # how many were removed, added, altered or blocked
    differences: dict[str, Difference]  # for "itemsets", "rules" and "valuable_itemsets"
    gap: float | None = None  # exact: the share of its cost by which it may miss the best
    notes: list[str] = field(default_factory=list)

    @property
    def entries_changed(self) -> int:
        return sum(self.entries.values())

    @property
    def lost(self) -> int:
        """Itemsets that are gone, though they are not sensitive and could have stayed."""
        return self.differences["itemsets"].lost

    @property
    def ghosts(self) -> int:
        return self.differences["itemsets"].ghosts

    def summary(self) -> str:
        """It is safe to print."""
        shown = sum(fate.shown for fate in self.sensitive)
        lines = [
            f"Hid {counted(shown, 'sensitive pattern')} by {self.method}; none is left."
            + f" {len(self.sensitive) - shown:,} more did not show." * (shown < len(self.sensitive))
        ]
        if self.method != "filter":
            kinds = ", ".join(f"{number:,} {kind}" for kind, number in self.entries.items())
            lines.append(f"Entries changed: {kinds or 'none'}.")
        for kind, d in self.differences.items():
            lines.append(
                f"{kind.capitalize().replace('_', ' ')}: {d.before:,} before, {d.after:,} after; "
                f"{d.lost:,} lost, {d.implied:,} gone with a sensitive one, "
                f"{counted(d.ghosts, 'ghost')}."
            )
        lines += self.notes
        lines.append(
            f"Pass on {self.copy} alone: {' and '.join(FILES)} beside it name what was hidden."
        )
        return printable("\n".join(lines))

    def save(self, folder: Path) -> None:
        fields: dict[str, Any] = asdict(self) | {"copy": self.copy.name}
        totals = {name: getattr(self, name) for name in ("lost", "ghosts", "entries_changed")}
        differences = fields.pop("differences")
        content = {"version": VERSION, **totals, **fields, **differences}
        text = json.dumps(content, indent=2, ensure_ascii=False)
        (folder / FILES[0]).write_text(text + "\n", "utf-8")
        page = render(Path(__file__).with_name("effects.html"), effects=self)
        (folder / FILES[1]).write_text(page, "utf-8")
