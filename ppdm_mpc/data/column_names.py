"""What a column's name says about it, and which column an option means."""

import re
from collections.abc import Sequence

_BASKET = "transaction|trans|txn|order|invoice|basket|receipt|ticket|bill|cart|session|visit"
_PERSON = "customer|client|user|member|patient|person|account"
_TAG = "id|no|nr|num|number|key"


def squashed(name: str) -> str:
    """`Invoice No`, `invoice_no` and `InvoiceNo` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def find(columns: Sequence[str], name: str) -> str | None:
    if name in columns:
        return name
    alike = [column for column in columns if squashed(column) == squashed(name)]
    return alike[0] if len(alike) == 1 else None


def is_index(name: str) -> bool:
    """Whether the name can only be that of a row's own number."""
    return bool(re.fullmatch(rf"t?id|index|unnamed\d+|row({_TAG}|names?)", squashed(name)))


def is_basket(name: str) -> bool:
    return bool(re.fullmatch(rf"t?id|({_BASKET})({_TAG})?", squashed(name)))


def is_id(name: str) -> bool:
    tagged = re.search(r"(?i:[ _.-](id|key))$|[a-z](Id|ID|Key)$", name)
    known = re.fullmatch(rf"({_PERSON}|{_BASKET})({_TAG})|transaction|invoice", squashed(name))
    return bool(tagged or known) or is_index(name)


def is_item(name: str) -> bool:
    pattern = r"(item|product|article|stock)(s|id|no|name|code|description)?|sku|description"
    return bool(re.fullmatch(pattern, squashed(name)))


def is_date(name: str) -> bool:
    pattern = r"(?i:(^|[ _.-])(date|datetime|timestamp)($|[ _.-])|_at$)|[a-z]Date$"
    return bool(re.search(pattern, name) or re.fullmatch(f"({_BASKET})date", squashed(name)))


def is_numbered(names: Sequence[str]) -> bool:
    """Whether the names only count a basket's slots: `Item 1, Item 2`, or pandas's `0, 1`."""
    pattern = re.compile(r"(item|product|article|column|col|v|)([0-9]{1,6})")
    matches = [match for name in names if (match := pattern.fullmatch(squashed(name)))]
    numbers = [int(match[2]) for match in matches]
    return (
        len(matches) == len(names)
        and len({match[1] for match in matches}) == 1
        and numbers == list(range(numbers[0], numbers[0] + len(names)))
    )
