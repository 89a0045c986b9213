"""Matching names and labels that people spell in more than one way."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fuzzysift.core.errors import Refusal

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_DECIMAL = re.compile(r"(-?\d+)[.,](\d*?)0*")


def tidy(text: str) -> str:
    """The text without padding, line breaks or control characters."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def key(text: str, match_case: bool = False) -> str:
    """What the spellings of one name share: case, spaces and a number's last zeros do not count."""
    text = unicodedata.normalize("NFKC", tidy(text)).replace(" ", "")
    if number := _DECIMAL.fullmatch(text):
        return f"{number[1]}.{number[2]}".rstrip(".")
    return text if match_case else text.casefold()


def level_key(text: str, match_case: bool = False) -> str:
    """The key of a class or category, less any full stop. Genotypes such as Aa keep their case."""
    text = re.sub(r"(?<=\w)\.\s*$", "", text)
    loose = key(text)
    return key(text, True) if match_case or (len(loose) == 2 and loose[0] == loose[1]) else loose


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
