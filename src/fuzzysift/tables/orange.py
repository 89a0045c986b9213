"""The three header rows that Orange and Quasar write: names, types and roles."""

import re
from typing import NamedTuple

_NUMBERS = {"continuous", "c"}
_CATEGORIES = {"discrete", "d"}
_TYPES = {*_NUMBERS, *_CATEGORIES, "string", "s", "text", "time", "t", "basket"}
_ROLES = {"class", "c", "meta", "m", "ignore", "i", "weight", "w"}
_MOST_TITLES = 10


class OrangeHeader(NamedTuple):
    """Rows and columns are counted from 0."""

    first: int  # The row of names.
    last: int
    categories: set[int]
    no_features: set[int]


def find_orange_header(head: list[list[str]]) -> OrangeHeader | None:
    """Single letters could be data, so it takes a whole word, or a number under a `c`."""
    filled = [number for number, row in enumerate(head) if any(map(str.strip, row))][:_MOST_TITLES]
    for first, second, third, fourth in zip(*(filled[n:] for n in range(4)), strict=False):
        types = [cell.strip() for cell in head[second]]
        known = _TYPES.intersection(types)
        # In place of its type, a column may list its categories.
        if not known or not all(kind in _TYPES or not kind or " " in kind for kind in types):
            continue
        roles = [set(re.split(r"(?<!\\) +", cell.strip())) - {""} for cell in head[third]]
        last, words = third, set().union(*roles)
        if not all(word in _ROLES or "=" in word for word in words):
            last, roles, words = second, [], set()  # No column has a role.
        below = [cell for kind, cell in zip(types, head[fourth], strict=False) if kind in _NUMBERS]
        spelt_out = known & {"continuous", "discrete"} or any(len(w) > 1 for w in words & _ROLES)
        # Without roles, a row that merely holds these words is data, unless numbers follow.
        if (spelt_out and words) or any(re.match(r"-?\d", cell) for cell in below):
            categories = {at for at, kind in enumerate(types) if kind in _CATEGORIES or " " in kind}
            no_features = {at for at, own in enumerate(roles) if own & _ROLES}
            return OrangeHeader(first, last, categories, no_features)
    return None
