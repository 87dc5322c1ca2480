"""Jobs that wait for the operator: how they are put in plain words, and decided."""

import getpass
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ppdm_mpc.consortium.signed_job import Order
from ppdm_mpc.errors import InputError
from ppdm_site.history import History, SeenJob, remembering


def summary(order: Order, most: int | None = None) -> str:
    """Who asks what, with at most `most` entries of each list."""
    return f"{order.analyst} asks {', '.join(order.sites)} for {order.options(most)}"


def waiting(state: Path) -> list[str]:
    """Each waiting job, in words."""
    with remembering(state) as history:
        return [
            f"{job.text}\nIt waits for you because:\n"
            + "\n".join(f"  - {c.concern}" for c in history.unapproved(job.conditions))
            for job in history.pending()
        ]


def approve(state: Path, job_id: str) -> None:
    """Later jobs under the same data, roster, sites and options need no approval for them."""
    with remembering(state) as history:
        job = _find(history, job_id)
        concerns = " ".join(c.concern for c in history.unapproved(job.conditions))
        history.add_decision(job.id, "approved", f"{_signed_off()} {concerns}")
        history.approve(job.conditions)


def reject(state: Path, job_id: str, reason: str = "") -> None:
    with remembering(state) as history:
        job = _find(history, job_id)
        history.add_decision(job.id, "rejected", f"{_signed_off()} {reason}".strip())
        history.put(replace(job, state="rejected", text=reason))


def _find(history: History, job_id: str) -> SeenJob:
    for job in history.pending():
        if job.id == job_id:
            return job
    raise InputError(f"No job {job_id!r:.40} waits for approval. See `ppdm-site pending`.")


def _signed_off() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = "the operator"
    return f"By {user} at {datetime.now(UTC).isoformat(timespec='seconds')}."
