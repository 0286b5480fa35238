"""Reads typed dates. One that can be read in two ways is refused, never guessed."""

import calendar
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, time

from device.messages import Message

_TIME_OF_DAY = re.compile(r"[T ]+\d{1,2}:\d\d.*")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


def now() -> str:
    """The present moment as it is stored: text that sorts in order of time."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def to_the_minute(moment: datetime) -> str:
    """As moments are shown: in this PC's time zone."""
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def _parts(text: str) -> list[str]:
    text = _TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", text).strip())
    if re.fullmatch(r"\d{8}", text):
        return [text[:4], text[4:6], text[6:]]
    return re.findall(r"\d+|[a-z]{3,}", text.lower())


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Whether a column's dates such as 04/05/1961 begin with the day, where others in it tell."""
    verdicts = set()
    for parts in map(_parts, texts):
        if len(parts) == 3 and all(map(str.isdecimal, parts)) and len(parts[2]) == 4:
            verdicts |= {first for first in (True, False) if int(parts[not first]) > 12}
    return verdicts.pop() if len(verdicts) == 1 else None


def _no_date(text: str) -> ValueError:
    return ValueError(Message("base.no_date", text=text[:40]))


def read_date(text: str, day_first: bool | None = None) -> date:
    """The date in `text`. Raises ValueError with a message that quotes it."""
    parts = _parts(text)
    years = [place for place, part in enumerate(parts) if len(part) == 4 and part.isdecimal()]
    if len(parts) != 3 or years not in ([0], [2]) or any(len(part) > 9 for part in parts):
        raise _no_date(text)
    year = int(parts.pop(years[0]))
    if names := [part for part in parts if not part.isdecimal()]:
        if len(names) > 1 or names[0][:3] not in _MONTHS:
            raise _no_date(text)
        month, day = _MONTHS.index(names[0][:3]) + 1, int(min(parts))
    else:
        month, day = map(int, parts)
        if years == [2]:
            # Nobody writes the month first with dots.
            day_first = True if "." in text[:3] else day_first
            day_first = is_day_first([text]) if day_first is None else day_first
            if day_first is None and day != month:
                raise ValueError(Message("base.ambiguous_date", text=text[:40]))
            month, day = (day, month) if day_first else (month, day)
    if not (year and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]):
        raise _no_date(text)
    return date(year, month, day)


def read_time(text: str) -> time:
    """The time of day that ends `text`, to the minute. Raises ValueError with a message."""
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    if match := re.search(r"(?:^|[t ])(\d\d?):([0-5]\d)(?::\d\d(?:\.\d+)?)? ?([ap]m)?$", plain):
        hour, half = int(match[1]), match[3]
        if hour < (13 if half else 24):
            return time(hour % 12 + 12 * (half == "pm") if half else hour, int(match[2]))
    raise ValueError(Message("base.no_time", text=text[:40]))
