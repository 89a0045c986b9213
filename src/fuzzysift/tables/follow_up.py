"""Finding follow-up time among the features: it ends at the event, so it tells of the event."""

import re
from statistics import NormalDist

import numpy as np
import pandas as pd

from fuzzysift.tables.identifiers import MANY, is_whole, words

_TIME = r"(time|days|weeks|months|years|yrs)"
_ENDPOINT = r"(fu|follow ?up|surv|survival|os|[pdre]fs|dss|tte)"
_FOLLOW_UP = re.compile(
    rf"(\w+ )*({_ENDPOINT} ?{_TIME}|{_TIME} (\w+ )*{_ENDPOINT}|follow ?up)( \w+)*|{_ENDPOINT}"
)
_BARE_TIME = re.compile(rf"{_TIME}( (in )?{_TIME})?|t?stop|[sf] ?time|lenfol")
_UNTIL = rf"\b{_TIME} ?(to|until)"
_EVENT = re.compile(
    rf"stat|event|outcome|dea[dt]|died|cens|cnsr|delta|relaps|recur|alive|\b{_ENDPOINT}"
)
NO_EVENT = re.compile(
    "surviv|alive|living|cens|cnsr"
)  # In CDISC's tables, a CNSR of 1 is censored.
_EVENT_FLAG = re.compile(
    rf"((vital|{_ENDPOINT}) )?(f?stat(us)?|event|dead|death|died|cens(or|ored)?|cnsr)|{_ENDPOINT}"
)

FALSE_ALARM = 0.001
# Without a telling name, the times of events must be this much earlier: the chance that an event's
# is the shorter of two, and the ratio of the medians.
EARLIER, EARLY_MEDIAN = 0.85, 0.3
LONGEST = 3.5  # Times the others' median. A study's end caps follow-up, and nothing caps a count.
MOST_ROWS = 50_000
MOST_UNNAMED = 100  # A table with more columns of numbers holds counts that look like that.


def find_follow_up(
    features: pd.DataFrame, target: str, labels: pd.Categorical, positive: str | None
) -> list[str]:
    """The columns that seem to hold the time until the event, or until follow-up ended."""
    step = -(-len(features) // MOST_ROWS)
    numeric = features.iloc[::step].select_dtypes("number")
    event_target = bool(_EVENT.search(" ".join(words(target))))
    events = _events(target, labels, positive)[::step]
    found = []
    for name in numeric:
        spelt = " ".join(words(name))
        timed = bool(re.search(rf"{_TIME}\b|\btime" if event_target else _UNTIL, spelt))
        follow_up = bool(_FOLLOW_UP.fullmatch(spelt))
        bare = bool(_BARE_TIME.fullmatch(spelt))
        if not (timed or follow_up or bare or numeric.shape[1] <= MOST_UNNAMED):
            continue
        known = numeric[name].notna().to_numpy()
        times, ended = numeric[name].to_numpy()[known], events[known]
        if ended.all() or not ended.any() or times.min() < 0 or len(pd.unique(times)) < MANY:
            continue
        earlier, z = _earlier(times, ended)
        bar = NormalDist().inv_cdf(1 - FALSE_ALARM)
        # Follow-up starts at zero, unlike a gestation, an age or a clotting time.
        from_zero = np.quantile(times, 0.05) < np.median(times) / 2
        if follow_up or (from_zero and bare):
            suspect = event_target or abs(z) > bar
        elif timed:
            suspect = from_zero and z > bar
        else:
            usual = np.median(times[~ended])
            early = earlier >= EARLIER and np.median(times[ended]) < EARLY_MEDIAN * usual
            suspect = z > bar and early and times.max() <= LONGEST * usual and is_whole(times)
        if suspect:
            found.append(name)
    return found


def find_event_flags(features: pd.DataFrame, target: str) -> list[str]:
    """If the target is named as follow-up time, the columns that say whether an event ended it."""
    spelt = " ".join(words(target))
    if not (_FOLLOW_UP.fullmatch(spelt) or _BARE_TIME.fullmatch(spelt)):
        return []
    named = (name for name in features if _EVENT_FLAG.fullmatch(" ".join(words(name))))
    return [name for name in named if features[name].nunique() in (2, 3)]


def _events(target: str, labels: pd.Categorical, positive: str | None) -> np.ndarray:
    """The rows whose follow-up an event would have ended."""
    classes = list(labels.categories)
    if positive is None:
        return labels.codes != np.bincount(labels.codes).argmax()
    if sorted(classes) == ["1", "2"]:  # R's coding of censored and dead.
        return np.asarray(labels == "2")
    said = positive if len(positive) > 4 else target  # 1, yes and true mean what the target says.
    return np.asarray(labels == positive) ^ bool(NO_EVENT.search(said.casefold()))


def _earlier(times: np.ndarray, ended: np.ndarray) -> tuple[float, float]:
    """The chance that an event's time is shorter than another row's, and Mann and Whitney's z."""
    ranks = pd.Series(times).rank().to_numpy()
    gap = ranks[~ended].mean() - ranks[ended].mean()
    error = ranks.std(ddof=1) * np.sqrt(1 / ended.sum() + 1 / (~ended).sum())
    return 0.5 + gap / len(times), gap / error
