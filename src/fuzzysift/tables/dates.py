"""Recognising dates and times of day."""

import re

import numpy as np
import pandas as pd

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}"
    rf"|{_MONTH}[- ](\d\d?,? )?\d{{2,4}}|\d\d?:\d\d)([T :,].*)?",
    re.I,
)


def holds_dates(values: pd.Categorical) -> bool:
    return bool(np.mean([bool(_DATE.fullmatch(one)) for one in values.categories[:500]]) >= 0.8)
