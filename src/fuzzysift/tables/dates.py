"""Recognising dates and times of day."""

import re

import numpy as np
import pandas as pd

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_TIME = r"(?!1:\d+$)([01]?\d|2[0-4]):[0-5]\d"  # A titre such as 1:40 is none.
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]?{_MONTH}[- ,]*\d{{2,4}}"
    rf"|{_MONTH}[- ](\d\d?,? )?\d{{2,4}}|{_TIME})([T :,].*)?",
    re.I,
)


def holds_dates(values: pd.Categorical) -> bool:
    return bool(np.mean([bool(_DATE.fullmatch(one)) for one in values.categories[:500]]) >= 0.8)
