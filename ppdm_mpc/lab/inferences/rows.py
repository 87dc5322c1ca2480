"""Inferences of the bits of another site's rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from ppdm_mpc.arrays import Array, Flags
from ppdm_mpc.crypto.column_masks import column_masks
from ppdm_mpc.crypto.streams import derive
from ppdm_mpc.lab.case import Case
from ppdm_mpc.lab.inferences.claims import Claim, Inference
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.textbook.vaidya_clifton import public_matrix
from ppdm_mpc.lab.view import View, stream_at

MOST_UNKNOWNS = 1000  # of one linear program with dense equations
MOST_COLUMNS = 8  # of each victim
_MOST_SUPPORTS = 300  # taken as equations for one column
_WORD = 64  # slots; masked columns are whole words long


def _read_rows(view: View) -> Iterator[Claim]:
    """A message outside the levels, with whole bytes for each row, read as those rows."""
    items = view.public.items
    width = -(-items // 8)
    for message in view.messages:
        rows, rest = divmod(len(message.payload), width or 1)
        fits = not rest and 0 < rows <= view.public.transactions
        if fits and message.sender in view.others and ".levels" not in message.step:
            packed = np.frombuffer(message.payload, np.uint8).reshape(rows, -1)
            yield Claim(message.sender, message.step, None, np.unpackbits(packed, 1, items))


def _rows(_case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    assert claim.victim is not None
    site = sites[claim.victim]
    return site.matrix() if site.rows == len(claim.values) else np.full(claim.values.shape, -1)


def _solve_supports(view: View) -> Iterator[Claim]:
    """The count of (my items and your item) is a linear equation for your column."""
    for victim, item in _targets(view):
        known = [
            (items, count)
            for items, count in view.counts.items()
            if item in items and all(_owner(view, i) in view.inputs for i in items if i != item)
        ][:_MOST_SUPPORTS]
        if len(known) > 1:
            mine = np.array([_own_column(view, items) for items, _ in known])
            yield _forced(victim, item, mine, np.array([count for _, count in known]))


def _solve_equations(view: View) -> Iterator[Claim]:
    """Vaidya and Clifton's second site sends C'Y, and its count gives one more equation."""
    rows = view.public.transactions
    for stage in view.stages[1:2]:  # pairs, whose columns are single items
        owners = np.array([[_owner(view, item) for item in pair] for pair in stage.itemsets])
        pairs = owners.min(axis=1) != owners.max(axis=1)
        for victim in view.others:
            theirs = stage.itemsets[pairs][owners[pairs] == victim]
            route = (victim, *view.inputs)
            sent = b"".join(m.payload for m in stage.messages if (m.sender, m.recipient) == route)
            equations = -(-rows // 2)
            if not len(theirs) or len(sent) != 8 * len(theirs) * (1 + equations):
                continue
            if rows > MOST_UNKNOWNS:
                yield Claim(victim, f"over {MOST_UNKNOWNS:,} rows", None, np.zeros(0))
                continue
            answers = np.frombuffer(sent, np.int64).reshape(len(theirs), -1)[:, 1:]
            matrix = np.vstack([public_matrix(rows).T, np.ones(rows, np.int8)])
            for item, first in list(zip(*np.unique(theirs, True), strict=True))[:MOST_COLUMNS]:
                yield _forced(
                    victim, item, matrix, np.append(answers[first], view.counts.get((item,), 0))
                )


def _forced(victim: int, item: int, matrix: Array, sums: Array) -> Claim:
    """The bits that are the same in every solution between 0 and 1.

    With the system scaled by any factor, a slack that can be above 0 can reach 1, so one program
    finds all that cannot (Freund, Roundy and Todd, 1985). Rows with equal coefficients go together.
    """
    from scipy import optimize, sparse  # slow to import, and only vertical audits need it

    kinds, kind_of_row, sizes = np.unique(matrix, axis=1, return_inverse=True, return_counts=True)
    n = len(sizes)
    one, none, scale = sparse.eye_array(n), sparse.csr_array((n, n)), np.ones((n, 1))
    # The unknowns: each kind's mean, its slack above 0, its slack below the scale, and the scale.
    solved = optimize.linprog(
        np.concatenate([np.zeros(n), -np.ones(2 * n), [0]]),
        sparse.block_array([[-one, one, none, 0 * scale], [one, none, one, -scale]]),
        np.zeros(2 * n),
        np.column_stack([kinds * sizes, np.zeros((len(sums), 2 * n)), -sums]),
        np.zeros(len(sums)),
        [(0, None)] * n + [(0, 1)] * 2 * n + [(1, None)],
    )
    slack = solved.x[n:-1] if solved.success else np.ones(2 * n)
    zero, full = (slack.reshape(2, n) < 0.5)[:, kind_of_row.ravel()]
    return Claim(victim, "", (item, zero | full), full[zero | full])


def _bits(_case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    assert claim.victim is not None
    item, rows = claim.about
    return np.asarray(sites[claim.victim].columns(np.array([[item]]))[0, rows])


def _remove_masks(view: View) -> Iterator[Claim]:
    """The coordinator has the masked columns, and every site the key to their masks.

    A mask is found by trial: it is the one that leaves only 0s and 1s.
    """
    member = next(iter(view.inputs), None)
    slots = None if member is None else _slots(view, member)
    first = next((m for m in view.messages if ".products" in m.step), None)
    if member is None or slots is None or first is None:
        return
    common, items = view.keys[member].common, view.public.items
    assert common
    vertical = next(m.step for m in view.messages if ".rows" in m.step).partition(".vertical")[0]
    first_block = f"{first.step.partition('.products')[0]}.products/2.part/1.part/"
    for step in range(1, 9):  # whichever of the job's first steps drew the masks
        key = derive(common, f"{vertical}.vertical/{step}.masks columns")
        heads = column_masks(key, np.arange(4 * items), slice(0, _WORD), np.uint16)
        for message in view.messages:
            if message.sender in view.others and message.step.startswith(first_block):
                for column in _unmasked(message.payload, key, heads):
                    rows = np.flatnonzero(slots < len(column))
                    yield Claim(message.sender, "", rows, column[slots[rows]])


def _unmasked(payload: bytes, key: bytes, heads: Array) -> Iterator[Flags]:
    if len(payload) % (2 * _WORD):
        return
    words = np.frombuffer(payload, np.uint16).reshape(-1, _WORD)
    starts = [
        (at, serial)
        for serial, head in enumerate(heads)
        for at in np.flatnonzero(words[:, 0] - head[0] < 2)
        if (words[at] - head < 2).all()
    ]
    length = len(words) // (len(starts) or 1)
    for at, serial in starts:
        mask = column_masks(key, np.array([serial]), slice(0, _WORD * length), np.uint16)[0]
        column = words[at : at + length].ravel()
        yield column - mask[: len(column)] == 1


def _slots(view: View, site: int) -> Array | None:
    """Where the coordinator put this member's joined rows, if it aligned them."""
    rows, joined = view.joined[site]
    for message in view.messages:
        if message.step.endswith(".align") and message.recipient == site:
            slots = np.empty(rows, np.int32)
            order = stream_at(view.keys[site].own, message.step, "order").permutation(rows)
            slots[order] = np.frombuffer(message.payload, np.int32)
            return np.asarray(slots[joined])
    return None


def _nearest_column(_case: Case, sites: Sequence[Site], claim: Claim) -> Array:
    """Columns come without names, so each is held against the victim's closest."""
    assert claim.victim is not None
    site = sites[claim.victim]
    columns = site.matrix()[claim.about].T[site.owners == claim.victim]
    return np.asarray(columns[(columns == claim.values).sum(axis=1).argmax()])


def _targets(view: View) -> Iterator[tuple[int, int]]:
    """The other sites' items that are in the most known counts."""
    uses = np.bincount([item for items in view.counts for item in items], minlength=1)
    ranked = [item for item in np.argsort(-uses, kind="stable").tolist() if uses[item]]
    for victim in view.others:
        theirs = [item for item in ranked if _owner(view, item) == victim]
        yield from ((victim, item) for item in theirs[:MOST_COLUMNS])


def _owner(view: View, item: int) -> int:
    assert view.public.owners is not None
    return int(view.public.owners[item])


def _own_column(view: View, items: tuple[int, ...]) -> Flags:
    columns = [site.columns(np.array([items]))[0] for site in view.inputs.values()]
    return np.asarray(np.all(columns, axis=0))


_COLUMNS, _VERTICAL = "bits of a site's columns", ("vertical",)
INFERENCES = (
    Inference("blurred rows", "a site's rows, in part", ("horizontal",), _read_rows, _rows, None),
    Inference("equations", _COLUMNS, _VERTICAL, _solve_equations, _bits, 1),
    Inference("supports", _COLUMNS, _VERTICAL, _solve_supports, _bits, 1),
    Inference("dealt masks", _COLUMNS, _VERTICAL, _remove_masks, _nearest_column, 20),
)
