"""A result in a few sentences, for the end of a run and the head of its report."""

import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from ppdm_mpc.data.transactions import fold
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import aliases
from ppdm_mpc.options import flag
from ppdm_mpc.results.query import too_many
from ppdm_mpc.wording import counted, duration, percent, printable, size

if TYPE_CHECKING:
    from ppdm_mpc.mining.rules import RuleSet
    from ppdm_mpc.results.result import Result


def noun(job: Job) -> str:
    return "sequence" if job.sequences else "itemset"


def kind(job: Job) -> str:
    """What the job lists, such as "closed itemset"."""
    quality = "high-utility" if job.min_utility else "frequent"
    return f"{quality if job.target == 'all' else job.target} {noun(job)}"


def found(result: "Result") -> str:
    about = "about " * (result.job.release == "noisy")
    return (
        f"{counted(len(result.listed), kind(result.job))} in "
        f"{about}{counted(result.transactions, 'transaction')} at "
        f"{counted(len(result.record.sites), 'site')}"
    )


def thresholds(result: "Result") -> str:
    job, rows = result.job, int(result.outcome.min_count)
    parts = []
    if job.min_utility:
        parts.append(f"a utility of at least {float(job.min_utility):,.15g}")
    if job.top_k:
        parts.append(f"the top {job.top_k:,}, with ties")
    if rows and (rows > 1 or not job.min_utility):
        share = job.min_support or min(1, rows / max(1, result.transactions))
        own = ", or an item's own minimum" * bool(job.item_supports)
        least = f"{counted(rows, 'transaction')} ({percent(float(share))})"
        parts.append(f"{noun(job)}s in at least {least}{own}")
    if job.max_count:
        parts.append(f"at most {counted(job.max_count, 'transaction')}")
    if job.max_length:
        parts.append(f"at most {counted(job.max_length, 'item')}")
    if job.top_rules:
        parts.append(f"a sample of {counted(job.top_rules, 'confident rule')}")
    if job.min_confidence:
        parts.append(f"rules at least {percent(float(job.min_confidence))} confident")
    return ", ".join([*parts[:-2], ", and ".join(parts[-2:])])


def release(job: Job) -> str:
    if job.release == "noisy":
        delta = f" and delta {float(job.delta):g}" if job.delta else ""
        return (
            f"noisy: differentially private at epsilon {float(job.epsilon or 0):g}{delta}; "
            "every number is an estimate, with a 90% interval"
        )
    if job.release == "patterns":
        return "patterns: what passed the thresholds, and no numbers"
    return "counts: exact numbers, as if the data had been pooled"


def cost(result: "Result") -> str:
    record = result.record
    rounds = counted(record.rounds, "round")
    return f"{duration(record.seconds)}, {size(record.bytes_sent)} sent, {rounds}"


def notes(result: "Result") -> list[str]:
    rules, remarks = result.job_rules, [*result.outcome.notes, *_idle_options(result)]
    if result.too_many_rules:
        remarks.append(too_many())
    elif not len(result.listed) and not rules:
        remarks.append("Nothing reached the threshold. A lower one may find something.")
    elif rules is not None and not len(rules):
        remarks.append("No rule is that confident. A lower confidence or support may find some.")
    elif rules is not None and result.job.release == "noisy":
        remarks += _doubt(result, rules)
    return remarks


def _doubt(result: "Result", rules: "RuleSet") -> Iterator[str]:
    """Noise lifts some rules over any confidence, and those look the most striking."""
    from ppdm_mpc.results.cells import Cells

    lows = Cells(result.rulebook.census, rules).intervals()["confidence_low"]
    least = float(result.job.min_confidence or 0.5)
    if unsure := int((lows < least).sum()):
        yield (
            f"Noise may have made {unsure:,} of {counted(len(lows), 'rule')}: the interval of the "
            f"confidence reaches under {percent(least)}. Go by confidence_low."
        )


def _idle_options(result: "Result") -> Iterator[str]:
    """Item names that had no part in the result, as a misspelt one would not."""
    job, names = result.job, result.outcome.names
    owned = zip_longest(names, result.outcome.owners or ())
    known = {fold(alias) for name, owner in owned for alias in aliases(name, owner)}
    for option in ("require", "antecedent", "consequent"):
        if unknown := [name for name in getattr(job, option) if fold(name) not in known]:
            yield (
                f"{flag(option)} names {counted(len(unknown), 'item')} that the job did not find, "
                f"such as {unknown[0]!r:.80}: too rare, or spelled another way in the data."
            )
    for name in job.exclude:
        if "," in name and all(fold(part.strip()) in known for part in name.split(",")):
            yield f"--exclude took {name!r:.80} as one item. Repeat the option for several."
    if job.taxonomy and names and not known & {fold(group) for _, group in job.taxonomy}:
        yield "No group of --taxonomy is in the result. Each row has an item, and then its group."


def method(result: "Result") -> list[tuple[str, str]]:
    job = result.job
    return [
        ("Asked for", thresholds(result)),
        ("Protocol", f"{job.protocol}, on a {job.partition} partition"),
        ("Release", release(job)),
    ]


def facts(result: "Result") -> list[tuple[str, str]]:
    said = [("Found", found(result))]
    if (rules := result.job_rules) is not None:
        negative = f", {int(rules.negated.sum()):,} of them negative" * result.job.negative
        said.append(("Rules", f"{len(rules):,}{negative}"))
    remarks = (("Note", note) for note in notes(result))
    return [*said, *method(result), ("Cost", cost(result)), *remarks]


def as_text(result: "Result") -> str:
    lines = [_wrapped(f"{label:<11}", text) for label, text in facts(result)]
    lines += ["", "Who learned what"] * bool(result.record.learned)
    for party, learned in result.record.learned.items():
        lines += [_wrapped("  ", party), *(_wrapped("    - ", fact) for fact in learned)]
    return "\n".join(lines)


def _wrapped(lead: str, text: str) -> str:
    hanging = " " * len(lead)
    return textwrap.fill(printable(text), 100, initial_indent=lead, subsequent_indent=hanging)
