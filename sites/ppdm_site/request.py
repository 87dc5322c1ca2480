"""A signed job as this site's policy sees it, before the site's history has its say."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from hashlib import sha256

from ppdm_mpc.codec import encode
from ppdm_mpc.consortium.disclosure import who_learns_what
from ppdm_mpc.consortium.safety import Choice, Setting
from ppdm_mpc.consortium.signed_job import Order
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.errors import RefusedError
from ppdm_mpc.options import flag
from ppdm_site.approvals import summary
from ppdm_site.config import Publication
from ppdm_site.history import Condition
from ppdm_site.overlay import changes
from ppdm_site.policy import refusal
from ppdm_site.reading import SPELLING

MOST_AGE, MOST_SKEW = 30 * 86_400, 600  # seconds

# With these a job says how to read a file that the operator published whole and undescribed.
_SHAPE = (
    *("layout", "id", "item", "order", "quantity", "price", "columns", "ignore_columns"),
    *SPELLING,
)
# These would reach data that was never published.
_SOURCE = ("query", "sheet")
# These only name items. With any other, one row can make a reading fail, and so show itself.
_NAMING = ("ranges", "categories", "rename", "ignore")


@dataclass(frozen=True)
class Request:
    order: Order
    setting: Setting
    publication: Publication

    def check(self, publishers: Collection[str]) -> None:
        """The rules that need neither the data nor the history."""
        order, job, policy = self.order, self.order.job, self.publication.policy
        if not -MOST_SKEW < time.time() - order.time < MOST_AGE:
            raise RefusedError(
                "The job was signed over 30 days ago, or in the future. "
                "Check the clocks with `ppdm doctor`, and submit it again."
            )
        policy.check_analyst(order.analyst)
        policy.check_columns(order.data.named_columns)
        source = self.publication.source
        if (only := "star" if source.key else source.partition) not in (None, job.partition):
            raise refusal("partition", f"The data set is published for {only} jobs")
        joined_on = {key.rpartition("=")[2].strip().casefold() for key in job.key}
        if source.key and source.key.casefold() not in joined_on:
            raise refusal("key", f"This dimension is joined on {source.key}")
        if absent := sorted(set(publishers) - set(order.sites)):
            raise refusal(
                "all_sites",
                f"Every site that publishes {job.dataset} must take part, and the job leaves out "
                + ", ".join(absent),
            )
        for name in changes(self.publication.description, order.data):
            if name in _SOURCE:
                raise refusal("published_data", f"A job cannot bring {flag(name)}")
            if self.is_noisy and name not in _NAMING:
                raise refusal(
                    "published_data",
                    f"Noise cannot hide whether the data can be read with {flag(name)}. "
                    "Ask the operator to publish it so",
                )
        if job.min_count is not None:
            policy.check_count(job.min_count)

    @property
    def is_noisy(self) -> bool:
        return self.order.job.release == "noisy"

    @property
    def published_reading(self) -> Dataset:
        """The operator's description, or if there is none, what the job says of the layout."""
        published = self.publication.description
        # Under noise the operator says what a row is, since a row is what the noise hides.
        if published != Dataset() or self.is_noisy:
            return published
        return Dataset(**{name: getattr(self.order.data, name) for name in _SHAPE})

    @property
    def thresholds(self) -> list[tuple[str, Fraction]]:
        """Those that the job states outright, each with its unit."""
        job = self.order.job
        rare = job.max_count and job.max_count + 1
        stated = (("rows", job.min_count), ("rows", rare), ("utility", job.min_utility))
        return [(unit, Fraction(value)) for unit, value in stated if value]

    def conditions(
        self, data: str, reading: Mapping[str, object], reading_is_plain: bool
    ) -> tuple[Condition, ...]:
        """What the operator must have agreed to, given the fingerprint of the published data."""
        order, job, found = self.order, self.order.job, []

        def need(kind: str, value: object, concern: str, first_is_free: bool = False) -> None:
            digest = sha256(encode(value)).hexdigest()
            found.append(Condition(job.dataset, kind, digest, concern, first_is_free))

        if self.publication.policy.approval == "manual":
            need("job", order.id, "Every job needs approval here (rule approval).")
        # Two results that differ by one person or one site tell on them, unless noise hides it.
        # It does not hide the size of a join.
        if not self.is_noisy or job.partition == "vertical":
            for kind, value, what in (
                ("data", data, "The data has"),
                ("roster", order.roster, "The roster has"),
                ("sites", (sorted(order.sites), sorted(job.key)), "The sites or their keys have"),
            ):
                need(kind, value, f"{what} changed since earlier jobs (rule same_{kind}).", True)
            for aspect, way in reading.items():
                concern = f"Earlier jobs read the {aspect} in another way (rule same_reading)."
                need(f"{aspect} of {data}", way, concern, True)
        # Edges, a filter or a group can be cut to fit one person.
        free = self.published_reading if reading_is_plain else self.publication.description
        own = changes(free, order.data)
        if job.taxonomy and not self.is_noisy:
            own["taxonomy"] = job.taxonomy
        # A utility search tests bounds that hold the worth of rare items, with them or without.
        for name in ("exclude", "catalogue") if job.min_utility else ():
            if getattr(job, name):
                own[name] = getattr(job, name)
        if own:
            flags = ", ".join(map(flag, own))
            need("options", own, f"The job brings its own {flags} (rule published_data).")
        return tuple(found)

    def in_plain_words(self, choices: tuple[Choice, ...]) -> str:
        """For the operator. The other sites may settle on any of the choices."""
        best, *others = (f"{choice.release} by {choice.protocol}" for choice in choices)
        job = choices[0].applied_to(self.order.job)
        lines = [f"Job {self.order.id}", summary(self.order), f"Who would learn what, with {best}:"]
        for party, facts in who_learns_what(job, self.setting, self.published_reading).items():
            lines += [f"  {party}", *(f"    - {fact}" for fact in facts)]
        if others:
            lines.append(f"If another site objects, the job may release {', or '.join(others)}.")
        return "\n".join(lines)
