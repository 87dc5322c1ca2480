"""The options that a job brings, laid over the description that the site published."""

from dataclasses import fields, replace

from ppdm_mpc.data.dataset import Dataset

_ADDING = ("where", "ignore", "ignore_columns")


def changes(published: Dataset, brought: Dataset) -> dict[str, object]:
    """The options that a job would change. It can add to filters, and never lift one."""
    changed = {}
    for field in fields(Dataset):
        old, new = getattr(published, field.name), getattr(brought, field.name)
        if field.name in _ADDING:
            new = tuple(dict.fromkeys(old + new))
        if new not in (old, field.default):
            changed[field.name] = new
    return changed


def overlay(published: Dataset, brought: Dataset) -> Dataset:
    return replace(published, **changes(published, brought))  # type: ignore[arg-type]
