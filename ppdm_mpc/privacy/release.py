"""A noisy job, from a site's rows to the outcome. The rows go to the accountant alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.constraints import Constraints
from ppdm_mpc.mining.outcome import Outcome
from ppdm_mpc.privacy import tuning
from ppdm_mpc.privacy.accountant import Accountant, Spend
from ppdm_mpc.privacy.estimates import frequent_levels, layers_from
from ppdm_mpc.privacy.horizontal import survey_rows
from ppdm_mpc.privacy.rows import Site
from ppdm_mpc.privacy.search import Survey
from ppdm_mpc.privacy.top_rules import top_rules
from ppdm_mpc.protocols.party import Party, compute

_EXAMPLES = 5


async def mine_noisy(
    party: Party, job: Job, data: Transactions, spend: Spend, tell_operator: Callable[[str], None]
) -> Outcome:
    """Every party's part. `spend` is called once, before this site's first noisy share leaves."""
    party, names, sites = party.step("noisy"), data.distinct(job.catalogue), len(party.sites)
    places, blocks = data.places_in(names), 1
    outside = np.flatnonzero((places < 0) & (data.supports > 0))
    if dropped := [data.names[item] for item in outside.tolist()]:
        tell_operator(
            f"The job's catalogue lacks {len(dropped):,} of this site's items, which are left out: "
            f"{', '.join(dropped[:_EXAMPLES])}{', ...' * (len(dropped) > _EXAMPLES)}."
        )
    if job.partition == "vertical":
        places, blocks = np.where(places < 0, places, places + party.index * len(names)), sites
    site = await compute(5 * len(data.items), Site, data, places, blocks * len(names))
    accountant = Accountant(site, sites, job, spend)

    if job.top_rules:
        asked = _asked(job, names, None, data.exact_case)
        outcome = await top_rules(party, job, accountant, names, asked)
        chosen = job.min_count or job.min_support  # or else the job chose one that suits the noise
        return _with_notes(job, outcome, accountant.deviation(1)) if chosen else outcome
    if job.partition == "horizontal":
        survey = await survey_rows(party, job, accountant, len(names))
        shown, owners = [names[item] for item in survey.shortlist], None
    else:
        from ppdm_mpc.privacy.joined import survey_join
        from ppdm_mpc.vertical.items import told_apart
        from ppdm_mpc.vertical.rows import join_rows

        join = await join_rows(party, job, data)  # it reads the ids alone
        survey = await survey_join(party, job, accountant, len(names), join)
        owners = [party.name_of(item // len(names)) for item in survey.shortlist.tolist()]
        shown = [names[item % len(names)] for item in survey.shortlist]
        shown = told_apart(shown, owners, data.exact_case)
    if not party.is_coordinator:
        return Outcome([], survey.rows, [])
    outcome = _outcome(job, survey, shown, owners, data.exact_case)
    return _with_notes(job, outcome, accountant.deviation(1))


def _outcome(
    job: Job, survey: Survey, names: list[str], owners: list[str] | None, exact_case: bool
) -> Outcome:
    order = sorted(range(len(names)), key=names.__getitem__)
    levels, wanted = frequent_levels(survey), _asked(job, names, owners, exact_case).wanted
    reported = [np.asarray(wanted[level.items].any(axis=1)) for level in levels]
    return Outcome(
        [names[item] for item in order],
        survey.rows,
        layers_from(levels, reported, np.argsort(order).astype(np.int32), job.sequences),
        min_count=survey.threshold,
        owners=owners and [owners[item] for item in order],
    )


def _asked(job: Job, names: list[str], owners: list[str] | None, exact_case: bool) -> Constraints:
    return Constraints.of(job, names, owners, 0, exact_case)


def _with_notes(job: Job, outcome: Outcome, least_noise: float) -> Outcome:
    asked, enough = job.threshold(outcome.transactions), tuning.LOW_THRESHOLD * least_noise
    if asked >= enough:
        return outcome
    raised = f" It was raised to {outcome.min_count:,}." * (outcome.min_count > asked)
    note = (
        f"A threshold of {asked:,} is low for this much noise.{raised} Expect missing and false "
        f"patterns; results are better from about {enough:,.0f} rows, or at a larger --epsilon."
    )
    return replace(outcome, notes=[note])
