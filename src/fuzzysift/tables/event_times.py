"""Reading a time to an event: how long each row was followed, and whether the event ended that."""

import re

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells
from fuzzysift.tables.dates import holds_dates
from fuzzysift.tables.follow_up import NO_EVENT
from fuzzysift.tables.missing import offer
from fuzzysift.tables.names import as_number, listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.target import Target, leaning, named_class, read_measurements
from fuzzysift.tables.values import ValueReader

MOST_STATUSES = 10
FEWEST_FOLLOWED = 5  # Rows that reach the horizon.
_DIGITS_OF_A_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
# Calendar years, and a spreadsheet's numbers for the days from 1968 to 2036.
_SPANS_OF_DATES = (1900, 2100), (25_000, 50_000)


def timed_rows(cells: Cells, options: TableOptions, reader: ValueReader) -> Cells:
    """The rows that have a time, with a note on the others."""
    name = str(options.time)
    untimed, statuses = np.isnan(read_times(reader, name)), reader.categories(options.target)[0]
    for status, share in pd.Series(untimed).groupby(statuses).mean().items():
        if share > 0.5:
            raise Refusal(
                f"Most rows where {options.target!r} is {status!r} have no {name!r}. Every row "
                "needs a time: until the event, or else until it was last seen without it."
            )
    return cells.where(
        ~untimed, f"Rows with no {name!r} are left out: {listing(cells.rows[untimed])}."
    )


def read_event_times(reader: ValueReader, options: TableOptions) -> Target:
    name, time = options.target, str(options.time)
    if options.threshold is not None:
        raise Refusal(f"{option('threshold')} is for two classes, not for {option('time')}.")
    statuses, notes = reader.categories(name, options.match_case)
    event, times = _event(list(statuses.categories), options), read_times(reader, time)
    if np.ptp(times) == 0:
        raise Refusal(f"Every row has the same {time!r}. Drop {option('time')}.")
    horizon = _horizon(times, np.asarray(statuses == event), options)
    notes.append(f"The event is {name!r} = {event!r}, and {time!r} is the time until it.")
    if others := [status for status in statuses.categories if status != event]:
        notes[-1] += f" Rows with {listing(others)} are censored: their follow-up ended without it."
    if options.horizon is None:
        notes.append(
            f"Risks are those by {time} = {horizon:.10g}, a round time that about half of the rows "
            f"reach. For another, add {option('horizon')}."
        )
    labels = pd.Series(statuses, name=name).astype(str)
    return Target(labels, event, notes, pd.Series(times, name=time), horizon)


def read_times(reader: ValueReader, name: str) -> np.ndarray:
    attempt = reader.try_numbers(name)
    as_digits = all(_DIGITS_OF_A_DATE.fullmatch(f"{one:.12g}") for one in attempt.values[:100])
    if as_digits or (attempt.strays.any() and holds_dates(reader.categories(name)[0])):
        raise Refusal(
            f"The time {name!r} holds dates. It must be the length of each row's follow-up: "
            "subtract the date of entry from it in a new column, and name that with "
            f"{option('time')}."
        )
    times = read_measurements(reader, name)
    known = times[~np.isnan(times)]
    if len(known) and any(low <= known.min() < known.max() <= top for low, top in _SPANS_OF_DATES):
        raise Refusal(
            f"The time {name!r} runs from {known.min():.12g} to {known.max():.12g}, so it seems to "
            "hold dates or years. Subtract the date of entry from it in a new column, and name "
            f"that with {option('time')}. If these are lengths of time, give them in another unit."
        )
    if (negative := times < 0).any():
        entry = f"{times[negative][0]:.12g}"
        raise Refusal(
            f"The time {name!r} cannot be negative, but is {entry} in {reader.place(negative)}. "
            f"Correct it, or leave such rows out with {offer(name, entry)}."
        )
    return times


def _event(statuses: list[str], options: TableOptions) -> str:
    """The status that was named, or that leaves no doubt. The wrong one would invert all."""
    name = options.target
    if len(statuses) > MOST_STATUSES:
        raise Refusal(
            f"With {option('time')}, the target says whether the event happened, but {name!r} has "
            f"{len(statuses):,} different entries. Are the two columns the wrong way round?"
        )
    if options.positive is not None:
        return named_class(statuses, options)
    if len(statuses) > 2:
        raise Refusal(
            f"The target {name!r} has the entries {listing(statuses)}, so there may be competing "
            "events. To count any of them, make a column that is 1 for each. To study one, name "
            f"it with {option('positive')}: the others then count as censored, which gives "
            "cause-specific hazards, and risks that are too high where those others are common."
        )
    first, last = statuses[0], statuses[-1]
    leanings = {
        one: -2 if NO_EVENT.search(one.casefold()) else leaning(one, other)
        for one, other in ((first, last), (last, first))
    }
    censored, event = sorted((first, last), key=leanings.__getitem__)
    if first == last and leanings[event] < 0:
        raise Refusal(
            f"There are no events: {name!r} is {event!r} in every row. If that is the event, add "
            f"{option('positive', event)}."
        )
    clear = leanings[event] > max(leanings[censored] if first != last else 0, -1)
    # 1, yes and true mean what the column's name says, and R's 1 and 2 mean censored and dead.
    answer = as_number(event) is not None or event.casefold() in ("y", "yes", "true")
    negated = NO_EVENT.search(name.casefold()) or leaning(name, "") < 0  # As "event_free" is.
    doubtful = negated or (as_number(censored) or 0) > 1
    if not clear or (answer and doubtful):
        raise Refusal(
            f"Which entry of {name!r} means that the event happened? Add "
            f"{' or '.join(option('positive', status) for status in statuses[::-1])}."
        )
    return event


def _horizon(times: np.ndarray, events: np.ndarray, options: TableOptions) -> float:
    """The one that was given, or a round time that half of the rows reach, with events by then."""
    first = times[events].min()
    last = np.sort(times)[-min(FEWEST_FOLLOWED, len(times))]
    if options.horizon is None:
        middle = min(max(np.median(times), np.quantile(times[events], 0.25)), last)
        middle = middle or times[times > 0].min()
        for step in 10.0 ** (np.floor(np.log10(middle)) - np.arange(3)):
            if (rounded := float(f"{np.floor(middle / step + 1e-9) * step:.3g}")) >= max(
                0.8 * middle, first
            ):
                return rounded
        return float(middle)
    if not first <= options.horizon <= last:
        raise Refusal(
            f"{option('horizon')} is in the unit of {options.time!r}, and must lie from the first "
            f"event, at {first:.6g}, to {last:.6g}, which {FEWEST_FOLLOWED} rows still reach."
        )
    return options.horizon
