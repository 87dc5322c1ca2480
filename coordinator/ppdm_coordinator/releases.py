"""Answers consumers from stored noisy releases. That costs no budget, and no site hears of it."""

import asyncio
import io
from typing import TYPE_CHECKING

from ppdm_coordinator.store import Store
from ppdm_mpc.codec import decode
from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.net import ppdm_v1_pb2 as pb
from ppdm_mpc.record import Record

if TYPE_CHECKING:
    from ppdm_mpc.results.result import Result

MOST_RULES = 1_000_000
_MOST_QUESTION_BYTES = 1 << 20


class Releases:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = asyncio.Lock()  # so that queries take one core from the jobs, at most
        self._last: dict[str, Result] = {}

    async def answer(self, query: pb.RuleQuery) -> bytes:
        if len(query.question) > _MOST_QUESTION_BYTES:
            raise LimitError("A query may take 1 MiB. Name fewer items.")
        async with self._turn:
            job_id = self._choose(query)
            release = self._last.get(job_id) or b"".join(self._store.findings(job_id))
            result, table = await asyncio.to_thread(_answer, release, query)
            self._last = {job_id: result}
            return table

    def forget(self, job_id: str) -> None:
        self._last.pop(job_id, None)

    def _choose(self, query: pb.RuleQuery) -> str:
        """Exact results are their analyst's alone, so here they look like no result at all."""
        releases = self._store.noisy_releases()
        datasets = sorted({dataset for _, dataset in releases})
        if len(datasets) > 1 and not (query.job_id or query.dataset):
            raise InputError(f"Choose --dataset from: {', '.join(datasets)}.")
        for job_id, dataset in releases:
            if query.job_id in ("", job_id) and query.dataset in ("", dataset):
                return job_id
        raise InputError(
            f"There is no such noisy release. The data sets with one are: {', '.join(datasets)}."
            if datasets
            else "There is no noisy release yet. An analyst makes one with --release noisy."
        )


def _answer(release: "Result | bytes", asked: pb.RuleQuery) -> tuple["Result", bytes]:
    # Most coordinators are never asked, and need not load Polars.
    from ppdm_mpc.results.query import Query
    from ppdm_mpc.results.result import Result
    from ppdm_mpc.results.spelling import as_json, as_lists

    result = (
        Result(*decode(release, tuple[Outcome, Record])) if isinstance(release, bytes) else release
    )
    query = decode(asked.question, Query)
    rules = result.rulebook.select(query)
    if len(rules) > MOST_RULES:
        raise LimitError(f"Over {MOST_RULES:,} rules match. Give --top, or higher thresholds.")
    table = io.BytesIO()
    result.rulebook.table(rules, query, as_json if asked.as_json else as_lists).write_ipc(table)
    return result, table.getvalue()
