"""A data set in parts, behind the face of an ordinary table."""

import hashlib
import re
from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter

from ppdm_mpc.data.attributes import Attribute
from ppdm_mpc.data.collection import Parts
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.fingerprint import fingerprint
from ppdm_mpc.data.table import Needs, Table
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import LimitError
from ppdm_mpc.parts.columns import Columns
from ppdm_mpc.parts.consensus import agreed
from ppdm_mpc.parts.part import Part
from ppdm_mpc.parts.regrouping import by_basket
from ppdm_mpc.parts.transactions import PartedTransactions

_PARTICULARS = re.compile(r"'.*'|\d[\d,]*")


class PartedTable(Table):
    """For horizontal jobs. Its `content` is only an outline, or an attribute table's digest."""

    def __init__(self, parts: Parts[Part], dataset: Dataset, remarks: list[str]) -> None:
        parts, outline, noted = agreed(parts, dataset)
        self._columns = Columns.of(parts, dataset) if outline.roles.layout == "table" else None
        content = self._columns.digest if self._columns else outline.content
        super().__init__(content, dataset, "horizontal", remarks, outline.roles)
        self._parts = by_basket(parts, self.roles, dataset) if self.layout == "long" else parts
        rows, grouped = zip(*self._parts.each(partial(_rows, dataset)), strict=True)
        self.rows = sum(rows)
        if self.rows >= 2**31:
            raise LimitError("A site has 2^31 rows or more. Share them out among several sites.")
        remarks.append(f"The data is counted in {len(parts):,} parts.")
        remarks += [*_merged(noted), *_merged(grouped)]

    @property
    def is_small(self) -> bool:
        return False

    @cached_property
    def fingerprint(self) -> str:
        digests = self._parts.each(partial(_fingerprint, self.dataset))
        return hashlib.sha256("".join(digests).encode()).hexdigest()

    @cached_property
    def attributes(self) -> list[Attribute]:
        digested = Table(self.content, self.dataset, "horizontal", [], self.roles).attributes
        return list(map(self._columns.of_the_whole, digested)) if self._columns else []

    def check_attributes(self) -> None:
        for each in self.attributes:
            assert self._columns
            self._columns.check(each.column)
            each.check(self._sheet)

    def built_for(self, needs: Needs) -> Transactions:
        if needs.edges is None and self.layout == "table":  # no part may pick edges of its own
            self.check_attributes()
            own = ChainMap(*(each.own_edges(self.dataset.bins) for each in self.attributes))
            return self.transactions(own, ordered=needs.ordered, utilities=needs.utilities)
        built = self._parts.map(partial(_Built.of, self.dataset, needs)).kept()
        self._remarks += _merged(list(built.each(attrgetter("remarks"))))
        rows = PartedTransactions(
            built.map(attrgetter("rows")), self.dataset.exact_case, needs.ordered
        )
        return rows.whole() if needs.utilities else rows


@dataclass(frozen=True, repr=False)
class _Built:
    rows: Transactions
    remarks: list[str]

    @classmethod
    def of(cls, dataset: Dataset, needs: Needs, part: Part) -> "_Built":
        remarks: list[str] = []
        table = part.table(dataset, remarks)
        remarks.clear()  # those were made when the rows were counted
        rows = table.built_for(needs)
        _ = rows.supports  # once, and kept with the rows
        return cls(rows, remarks)


def _rows(dataset: Dataset, part: Part) -> tuple[int, list[str]]:
    table = part.table(dataset, [])
    return table.rows, table.remarks


def _fingerprint(dataset: Dataset, part: Part) -> str:
    return fingerprint(part.content, dataset)


def _merged(remarks: Sequence[list[str]]) -> Iterable[str]:
    """What all parts say, and of what they say differently, the first of each kind."""
    kinds: dict[str, str] = {}
    for number, own in enumerate(remarks, 1):
        for remark in own:
            if all(remark in others for others in remarks):
                kinds[remark] = remark
            else:
                kinds.setdefault(_PARTICULARS.sub("", remark), f"In part {number}: {remark}")
    return kinds.values()
