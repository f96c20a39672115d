"""Dates and times of day, as days since 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cache
from math import nan

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.tables.cells import tidy

EPOCH = date(1970, 1, 1).toordinal()
SECONDS = 24 * 60 * 60
MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, None)}
DATE = re.compile(r"([a-z]{3,9}|\d{1,4})(?:[-/. ]+([a-z]{3,9}|\d{1,2}))(?:[-/., ]+(\d{1,4}))?")
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?)?")
DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-3])\.[0-5]\d\.[0-5]\d")
DURATION = re.compile(r"-?(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
# A date whose first two numbers could each be the day.
TWO_WAY = re.compile(r"\s*\d\d?[-/. ]+\d\d?[-/., ]+\d")


def parse_day(text: str, day_first: bool) -> float:
    """Read 2024-01-31, 31/01/2024, 1/31/24, 31 Jan 2024, January 31, 2024, or a month such as 2024-01."""
    match = DATE.fullmatch(tidy(text).lower())
    if not match:
        return nan
    first, second, third = match.groups()
    if third is None:
        is_month = first.isalpha() or (len(first) == 4 and text.strip()[4] in "-/")
        year, month, day = (first, second, "1") if is_month else ("", "", "")
    elif len(first) == 4 and first.isdecimal():
        year, month, day = first, second, third
    elif second.isalpha() or (day_first and not first.isalpha()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    with suppress(ValueError):
        if len(year) in (2, 4):
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as in POSIX
            return date(century + int(year), MONTH_NUMBERS.get(month) or int(month), int(day)).toordinal() - EPOCH
    return nan


def parse_clock(text: str) -> float:
    """The part of a day that has passed, in UTC if the time names its zone."""
    match = CLOCK.fullmatch(tidy(text).lower())
    if not match:
        return nan
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = match.groups("0")
    hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "pm")
    zone = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return ((hour * 60 + int(minutes) - zone) * 60 + float(seconds)) / SECONDS


def parse_duration(text: str) -> float:
    """The hours in 26:30:00 or "1 day, 2:30:00", or NaN."""
    match = DURATION.fullmatch(text.strip())
    if not match:
        return nan
    days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return (24 * days + hours + minutes / 60 + seconds / 3600) * (-1 if match[0][0] == "-" else 1)


def read_dates(texts: list[str], day_first: bool) -> Floats:
    """Each cell's moment, or NaN. A time with no date is a part of day 0."""
    day_of, clock_of = cache(lambda text: parse_day(text, day_first)), cache(parse_clock)

    def moment(text: str) -> float:
        colon = text.find(":")
        if colon < 0:
            return day_of(text)
        hour = max(colon - 2, 0)
        day = text[:hour].rstrip("T ,")
        return (day_of(day) if day else 0) + clock_of(text[hour:])

    return np.fromiter(map(moment, texts), float, len(texts))


def with_colons(texts: list[str], day_first: bool) -> list[str]:
    """Rewrite times such as 18.00.00. Since 10.03.04 could be a date, some cell must show that they are times."""
    head = [text.strip() for text in texts[:100] if text]
    if all(map(DOTTED_CLOCK.fullmatch, head)) and np.isnan(read_dates(head, day_first)).any():
        return [text.replace(".", ":") for text in texts]
    return texts


def is_time(text: str) -> bool:
    """Whether a cell starts with its hour, and so has no date."""
    return ":" in text.lstrip()[:3]


def is_date(text: str) -> bool:
    if len(text) >= 50:
        return False
    return any(not np.isnan(read_dates(with_colons([text], order), order)[0]) for order in (True, False))


def evident_order(texts: Iterable[str]) -> bool | None:
    """Whether the day comes first, if some cell such as 31/01/2024 shows it."""
    dated = [text for text in texts if re.match(r"\d\d?[-/]\d\d?[-/]\d\d|\d\d?\.\d\d?\.\d{4}", text)]
    by_day, by_month = (np.isnan(read_dates(dated, day_first)).sum() for day_first in (True, False))
    return None if by_day == by_month else bool(by_day < by_month)


def format_date(days: float) -> str:
    """Write a date in ISO 8601, as briefly as its value allows."""
    text = str(np.datetime64(round(days * SECONDS), "s")).replace("T", " ")
    return text.removeprefix("1970-01-01 ") if 0 <= days < 1 else text.removesuffix(" 00:00:00")
