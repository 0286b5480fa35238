"""Units of measurement, in a row of their own or behind each number."""

import re

from engine.base.text import fold

_UNIT = re.compile(
    r"[\[(]?(|-+|[mμunk]?[vas]|[km]?(ohms?|ω)|[°*o]?[cf]|deg[cf]|k|%(rh)?|rh%?|sec|min|h|pp[mbt]"
    r"|a\.?u|[km]?hz|da|counts?|adc|years?|[hk]?pa|m?bar|volts?|[mμun]?g/(m3|m?l)|m?l/min)[\])]?"
)
_QUANTITY = re.compile(r"\s*([-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?)(\s*)([^\d\s.,-].{0,7}?)\s*")
_PREFIXED = re.compile(r"([nuµμmkKM]?)((?i:ohm|[ωΩΩ]|v|a|s|hz|pa))s?")
_FACTORS = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6}


def is_unit(text: str) -> bool:
    return _UNIT.fullmatch(fold(text)) is not None


def split_unit(cell: str) -> tuple[str, str]:
    """`1.5 kOhm` as its number and its unit; anything else as it is, with no unit."""
    match = _QUANTITY.fullmatch(cell)
    if not match or not is_unit(match[3]):
        return cell, ""
    is_code = match[1].isdecimal() and not match[2] and match[3] in set("AaCcFfHh")  # 1A, 2c
    return (cell, "") if is_code else (match[1], match[3])


def base_unit(unit: str) -> tuple[str, float]:
    """The unit without its prefix, and the prefix's factor: kΩ is ("ohm", 1000)."""
    if match := _PREFIXED.fullmatch(unit):
        return fold(match[2]).replace("ω", "ohm"), _FACTORS.get(match[1], 1.0)
    return fold(unit), 1.0
