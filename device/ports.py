"""Listing and opening serial ports. None is opened unless the user has chosen it."""

import errno
from typing import Any

import serial

from device.errors import UserError

_RECEIVE_BUFFER_BYTES = 1 << 20

Identity = tuple[int, int, str | None]
"""A USB device's maker, product and serial number."""


def _listed() -> list[Any]:
    try:
        from serial.tools.list_ports import comports
    except ImportError, AttributeError:  # Wine lacks a call that it binds on import
        return []
    return sorted(comports())


def available_ports() -> list[tuple[str, str]]:
    """(name, description) of each serial port."""
    return [(port.device, port.description) for port in _listed()]


def _identities() -> dict[str, Identity]:
    return {p.device: (p.vid, p.pid, p.serial_number) for p in _listed() if p.vid is not None}


def identity_of(name: str) -> Identity | None:
    return _identities().get(name)


def find_again(name: str, identity: Identity | None) -> str | None:
    """A device may return under another name, and another device may have taken its own."""
    if identity is None:
        return name
    matches = [port for port, found in _identities().items() if found == identity]
    if name in matches:
        return name
    # Without a serial number, another instrument's adapter would look the same.
    return matches[0] if len(matches) == 1 and identity[2] else None


def open_port(name: str, baud: int, parity: str) -> serial.Serial:
    try:
        port = serial.serial_for_url(
            name,
            baud,
            parity=parity[0].upper(),
            timeout=0,
            write_timeout=2,
            exclusive=True,
        )
    except (OSError, ValueError) as error:
        busy = getattr(error, "errno", None) in (errno.EBUSY, errno.EAGAIN)
        if busy or "PermissionError" in str(error):  # Windows' word for a port in use
            raise UserError(f"{name} is in use. Close the program that has it.") from error
        cause = getattr(error.__context__, "strerror", None) or error
        raise UserError(f"Cannot open {name}: {cause}. Check cable and name.") from error
    if hasattr(port, "set_buffer_size"):  # Windows' own 4 kB overrun at high rates
        port.set_buffer_size(rx_size=_RECEIVE_BUFFER_BYTES)
    return port
