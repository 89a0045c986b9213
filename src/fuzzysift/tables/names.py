"""Matching names and labels that people spell in more than one way."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial

from fuzzysift.core.errors import Refusal

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_DECIMAL = re.compile(r"(-?\d+)[.,](\d*?)0*")
_PLAIN = re.compile(r"[+-]?[0-9]+(\.[0-9]+|,(?![0-9]{3}$)[0-9]+)?([eE][+-][0-9]{1,3})?")
_LOOSE = re.compile(r"(?<!\d) | (?!\d)|(?<=\w)\.$")  # A space between digits does count.
_GENOTYPE = re.compile(r"(?:([a-z])\1/?)+")
# Full-width forms, and the dashes that stand for a minus.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "−–"), ord("-")
)


def tidy(text: str) -> str:
    """The text without padding, line breaks or control characters."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def key(text: str) -> str:
    """What the spellings of one name share: case, spaces and a number's last zeros do not count."""
    text = unicodedata.normalize("NFKC", tidy(text)).replace(" ", "")
    if number := _DECIMAL.fullmatch(text):
        return f"{number[1]}.{number[2]}".rstrip(".")
    return text.casefold()


def level_key(text: str, match_case: bool = False) -> str:
    """What the spellings of a class or category share. Its digits and marks all count.

    Case, spaces and a closing full stop do not, except that genotypes such as Aa keep their case.
    """
    if not (text.isascii() and text.isalnum()):
        text = _LOOSE.sub("", tidy(text).translate(_NARROW))
    loose = text.casefold()
    return text if match_case or (len(loose) > 1 and _GENOTYPE.fullmatch(loose)) else loose


def as_number(text: str) -> Decimal | None:
    """The number that a level such as `01`, `1.0` or `TRUE` becomes when a program retypes it."""
    text = {"true": "1", "false": "0"}.get(text.casefold(), text)
    return Decimal(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None


def same_numbers(levels: Iterable[str]) -> list[list[str]]:
    """The sets of levels that spell one number."""
    spellings = defaultdict(list)
    for level in levels:
        spellings[as_number(level)].append(level)
    return [alike for number, alike in spellings.items() if number is not None and len(alike) > 1]


def match_levels(values: Iterable[object], known: Sequence[object], match_case: bool) -> list[int]:
    """Where each value is among the `known` levels, or -1. Each value is matched on its own.

    It matches as spelt, or else the only level with its key, or else the only one with its number.
    """
    ways: list[Callable[[str], object]] = [
        str,
        partial(level_key, match_case=match_case),
        as_number,
    ]
    places: list[dict[object, int]] = [{} for _ in ways]
    for way, place in zip(ways, places, strict=True):
        for code, level in enumerate(known):
            if (form := way(tidy(str(level)))) is not None:
                place[form] = -1 if form in place else code

    def position(text: str) -> int:
        found = (place.get(way(text)) for way, place in zip(ways, places, strict=True))
        return next((code for code in found if code is not None), -1)

    exact = {level: code for code, level in enumerate(known)}
    return [exact[value] if value in exact else position(tidy(str(value))) for value in values]


def listing(items: Iterable[object], most: int = 6, quoted: bool = True) -> str:
    """The first few items for a message, with text in quotes."""
    items = list(items)
    shown = ", ".join(
        repr(item[:60]) if quoted and isinstance(item, str) else str(item) for item in items[:most]
    )
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def match(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: as spelt, or else the only one with the same key."""
    exact = {name: position for position, name in enumerate(names)}
    wanted = list(wanted)
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    # A name that is wanted as it stands cannot also stand in for another.
    taken = set(wanted)
    loose = defaultdict(list)
    for position, name in enumerate(names):
        if name not in taken:
            loose[key(name)].append(position)
    alike = [[exact[name]] if name in exact else loose[key(name)] for name in wanted]
    return [positions[0] if len(positions) == 1 else None for positions in alike]


def find(wanted: str, names: Sequence[str], kind: str, origin: str) -> str:
    """The name that `wanted` means, or a refusal that suggests the nearest."""
    [position] = match([wanted], names)
    if position is not None:
        return names[position]
    by_key = {key(name): name for name in names}
    nearest = difflib.get_close_matches(key(wanted), by_key, n=1)
    hint = (
        f"Did you mean {by_key[nearest[0]]!r}?" if nearest else f"There are {listing(names, 12)}."
    )
    raise Refusal(f"There is no {kind} {wanted!r}, which {origin} names. {hint}")


def locate(features: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each of a model's features is among `names`, or a refusal that names those absent."""
    positions = match(map(tidy, features), [tidy(name) for name in names])
    if absent := [name for name, at in zip(features, positions, strict=True) if at is None]:
        raise Refusal(f"The table lacks columns that the model needs: {listing(absent, 20)}.")
    return [position for position in positions if position is not None]
