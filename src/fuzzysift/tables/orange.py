"""The three header rows that Orange and Quasar write: names, types and roles."""

import re

_NUMBERS = {"continuous", "c"}
_CATEGORIES = {"discrete", "d"}
_TYPES = {*_NUMBERS, *_CATEGORIES, "string", "s", "text", "time", "t", "basket"}
_ROLES = {"class", "c", "meta", "m", "ignore", "i", "weight", "w"}


def is_orange(head: list[list[str]]) -> bool:
    """Single letters could be data, so it takes a whole word, or a number under a `c`."""
    if len(head) < 4:
        return False
    types, roles = ([cell.strip() for cell in row] for row in head[1:3])
    words = [word for cell in roles for word in re.split(r"(?<!\\) +", cell) if word]
    known = _TYPES.intersection(types)
    if not known or not all(word in _ROLES or "=" in word for word in words):
        return False
    # In place of its type, a column may list its categories.
    if not all(cell in _TYPES or not cell or " " in cell for cell in types):
        return False
    below = [cell for kind, cell in zip(types, head[3], strict=False) if kind in _NUMBERS]
    spelt_out = any(len(word) > 1 for word in [*known, *_ROLES.intersection(words)])
    return spelt_out or any(re.match(r"-?\d", cell) for cell in below)


def declarations(head: list[list[str]]) -> tuple[set[int], set[int]]:
    """The places of the columns that hold categories, and of those that are no features."""
    types, roles = head[1:3]
    return (
        {at for at, kind in enumerate(types) if kind.strip() in _CATEGORIES or " " in kind.strip()},
        {at for at, cell in enumerate(roles) if _ROLES.intersection(cell.split())},
    )
