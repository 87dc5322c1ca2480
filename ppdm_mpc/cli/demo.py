"""`ppdm demo`: three made-up shops mine their baskets together."""

import random
import tempfile
from pathlib import Path

import click

from ppdm_mpc.cli.display import live_display
from ppdm_mpc.cli.members import PATH
from ppdm_mpc.cli.mine import mine_locally
from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.job import Job
from ppdm_mpc.output import check_folder

_SHOPS = {"harbour": 4000, "market": 2500, "station": 1500}
_MEALS = (
    ("spaghetti", "tomatoes", "basil", "parmesan"),
    ("bread", "butter", "jam"),
    ("tortillas", "beans", "avocado", "limes"),
    ("coffee", "milk", "croissants"),
    ("rice", "soy sauce", "ginger", "tofu"),
    ("flour", "eggs", "sugar", "butter"),
    ("crisps", "lemonade"),
)
_SUNDRIES = ("milk", "bananas", "apples", "bread", "eggs", "tea", "soap", "onions", "batteries")


@click.command()
@click.option(
    "--out", type=PATH, default="ppdm-demo", show_default=True, metavar="DIR", help="The result."
)
def demo(out: Path) -> None:
    """Mine made-up baskets on a local cluster, and write a report."""
    check_folder(out, "result")
    click.echo(
        f"Three made-up shops hold {sum(_SHOPS.values()):,} baskets. Each is a process of its own, "
        "and none sees another's baskets or counts."
    )
    with tempfile.TemporaryDirectory(prefix="ppdm-demo-") as folder, live_display() as display:
        files = tuple(Path(folder, f"{shop}.csv") for shop in _SHOPS)
        for file, size in zip(files, _SHOPS.values(), strict=True):
            file.write_text(
                "".join(",".join(basket) + "\n" for basket in _baskets(file.stem, size))
            )
        job = Job.of(min_support="2%", min_confidence=0.7)
        mine_locally(files, job, Dataset.of(layout="baskets"), None, out, display)


def _baskets(shop: str, size: int) -> list[list[str]]:
    """Most of a meal or two, and some sundries. Each shop has its own taste in meals."""
    chance = random.Random(shop)
    taste = [1 + 3 * chance.random() for _ in _MEALS]
    baskets = []
    for _ in range(size):
        meals = chance.choices(_MEALS, taste, k=chance.choice((1, 1, 1, 2)))
        items = [i for meal in meals for n, i in enumerate(meal) if chance.random() < 1 - 0.17 * n]
        items += [i for n, i in enumerate(_SUNDRIES) if chance.random() < 0.3 / (1 + n / 2)]
        baskets.append(list(dict.fromkeys(items)))
    return baskets
