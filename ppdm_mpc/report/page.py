"""Renders a page in the house style. Templates extend `frame.html`, and all text is escaped."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ppdm_mpc import wording
from ppdm_mpc.errors import PpdmError

TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, /, **values: object) -> str:
    return _environment(template.parent).get_template(template.name).render(values)


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"asset": _asset, "plotly": _plotly}
    formats = (wording.cell, wording.counted, wording.duration, wording.percent, wording.size)
    environment.filters |= {f.__name__: f for f in formats} | {"grouped": "{:,}".format}
    return environment


def _asset(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text("utf-8"))


def _plotly() -> Markup:
    """Plotly.js, from its Python package, which is slow to import and so is only located."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise PpdmError("The report needs the package plotly. Install ppdm again.")
    return Markup(
        Path(package.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")
    )
