"""What the report and a notebook show of a result."""

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ppdm_mpc.results.result import Result


def report_page(result: "Result") -> str:
    return f"<!doctype html><meta charset=utf-8>{notebook_view(result)}"


def notebook_view(result: "Result") -> str:
    return f"<pre>{escape(result.summary())}</pre>"
