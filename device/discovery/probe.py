"""Listens on the port of an instrument that is being set up: at each baud rate, then for good."""

import logging
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, replace

import serial

from device.discovery.binary import is_proven
from device.discovery.listener import Heard, Listener
from device.discovery.pattern import Proposal
from device.discovery.proposal import is_text, without_announcements
from device.errors import UserError
from device.formats.lines import line_text
from device.formats.protocol import Decoded
from device.link.confirmations import Confirmations
from device.link.exchange import Exchange
from device.link.ports import open_port, set_baud
from device.messages import Message
from device.profile import PortSettings
from device.wire import Commands, Kind

BAUD_RATES = (115200, 9600, 57600, 38400, 19200, 230400, 460800, 921600, 4800, 250000, 500000)
REPLY_SECONDS = 2.0
_BYTES_TO_JUDGE = 6000
_SECONDS_TO_JUDGE = 1.6
_SECONDS_PER_SILENT_BAUD = 3.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    """The settings that the user has given so far. The probe finds what is None."""

    baud: int | None = None
    port: PortSettings = PortSettings()  # noqa: RUF009 - it is frozen
    """All but the baud rate."""
    given: Proposal | None = None
    commands: Commands = Commands()  # noqa: RUF009 - it is frozen
    poll_hz: float = 2.0


@dataclass(frozen=True)
class Reply:
    """An instrument's reply to a command that was tried."""

    command: str
    lines: tuple[str, ...]
    """The text that came after it, but for the kinds of line that came before it too."""
    is_confirmed: bool
    problem: str = ""


class _Trial:
    def __init__(self, command: str, exchange: Exchange, replies_ok: bool, now: float) -> None:
        self.command, self.sent_at, self.data, self.problem = command, now, b"", ""
        self.owed = Confirmations(exchange.codec, replies_ok)
        self.is_awaited = self.owed.expect(command, now)
        exchange.send(command)

    def hear(self, chunk: bytes, messages: list[Decoded], now: float) -> bool:
        """Says whether it is over."""
        self.data += chunk
        try:
            for message in messages:
                self.owed.take(message)
            self.owed.check(now - REPLY_SECONDS)
        except UserError as error:
            self.problem = str(error)
        is_done = self.is_awaited and not self.owed
        return bool(self.problem or is_done or now - self.sent_at > REPLY_SECONDS)


def _kinds_of_line(data: bytes) -> dict[str, str]:
    """Whole lines, by their text without its numbers."""
    lines = map(line_text, re.split(rb"[\r\n]", without_announcements(data))[:-1])
    return {re.sub(r"[-+\d.\s]+|\*\w\w$", "", line): line for line in lines if line}


class Probe:
    """A thread that listens on a port. It writes nothing but the user's own commands."""

    def __init__(self, port: str, attempt: Attempt) -> None:
        self.attempt = attempt
        self.latest = (attempt, attempt.baud or BAUD_RATES[0], Heard())
        """Under that attempt, and at that baud rate, this was heard."""
        self.replies: deque[Reply] = deque()
        self.problem: str | None = None
        self._to_try: deque[str] = deque()
        self._trial: _Trial | None = None
        self._usual: set[str] = set()
        self._replied: set[str] = set()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[port], name="probe", daemon=True)
        self._thread.start()

    @property
    def baud(self) -> int:
        return self.latest[1]

    @property
    def heard(self) -> Heard:
        return self.latest[2]

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def try_command(self, command: str) -> None:
        """Sends it once. What comes of it joins `replies`."""
        self._to_try.append(command)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self, name: str) -> None:
        try:
            while not self._closing.is_set():
                # The port stays open as long as it can, as each opening would reset the board.
                settings = self.attempt.port
                with open_port(name, replace(settings, baud=self.baud)) as port:
                    self._listener: Listener | None = None
                    while not self._closing.is_set() and self.attempt.port == settings:
                        self._search(port, self.attempt)
        except UserError as error:
            self.problem = str(error)
        except Exception:
            log.exception("the probe failed")
            self.problem = Message("discovery.settings_refused", port=name)

    def _goes_on(self, attempt: Attempt) -> bool:
        return self.attempt is attempt and not self._closing.is_set()

    def _search(self, port: serial.Serial, attempt: Attempt) -> None:
        """Noise at a wrong rate can repeat like binary frames, so those must prove themselves."""
        patience, doubtful = 1, list[int]()
        rates = dict.fromkeys([self.baud, *BAUD_RATES])
        while self._goes_on(attempt):
            if chosen := attempt.baud or next(iter(doubtful), None):
                if not set_baud(port, chosen):
                    raise UserError(Message("discovery.baud_refused", port=port.name, baud=chosen))
                self._listen(port, attempt, None)
            for baud in rates:
                if self._goes_on(attempt) and set_baud(port, baud):
                    self._listen(port, attempt, patience)
                    doubtful += [baud] * bool(self.heard.proposal)
            patience *= 8  # for a slow instrument

    def _listen(self, port: serial.Serial, attempt: Attempt, patience: int | None) -> None:
        """Until the attempt changes, or, with `patience`, until this rate looks wrong."""
        began, given = time.monotonic(), attempt.given
        exchange = Exchange(port, given.wire if given else None, attempt.commands, attempt.poll_hz)
        # A header line, and the names with it, comes only once.
        if not self._listener or (port.baudrate, given) != (self.baud, self.latest[0].given):
            self._listener = Listener(began, given)
        listener, first_byte_at = self._listener, None
        is_modbus = exchange.codec.wire.kind is Kind.MODBUS
        while self._goes_on(attempt):
            chunk, now, before = exchange.turn(), time.monotonic(), listener.heard
            messages = exchange.decode(chunk) if is_modbus or self._trial else []
            listener.feed(chunk, now, messages if is_modbus else None)
            heard = listener.heard
            self.latest = (attempt, port.baudrate, heard)
            self._try_commands(exchange, chunk, messages, now)
            if heard.data != before.data:  # boot text alone must not keep `start` from coming again
                exchange.hold_start()
            first_byte_at = first_byte_at or (now if heard.data else None)
            if patience and heard.proposal:
                wire = heard.proposal.wire
                if not given and wire.kind is Kind.BINARY and not is_proven(wire):
                    return
                patience = None
            elif patience and _looks_wrong(
                attempt, heard, (now - (first_byte_at or began)) / patience
            ):
                return
        if self._closing.is_set():
            exchange.finish()

    def _try_commands(
        self, exchange: Exchange, chunk: bytes, messages: list[Decoded], now: float
    ) -> None:
        if (trial := self._trial) and trial.hear(chunk, messages, now):
            came = _kinds_of_line(trial.data) if is_text(trial.data) else {}
            new = {kind: line for kind, line in came.items() if kind not in self._usual}
            self._replied |= new.keys()
            is_confirmed = trial.is_awaited and not trial.problem
            self.replies.append(Reply(trial.command, (*new.values(),), is_confirmed, trial.problem))
            self._trial = None
        elif not trial and self._to_try and self.attempt is self.latest[0]:
            self._usual = _kinds_of_line(self.heard.data).keys() - self._replied
            confirmed = self.attempt.commands.confirmed
            exchange.decode(b"\n")  # so that the reply is not taken for the end of a cut line
            self._trial = _Trial(self._to_try.popleft(), exchange, confirmed, now)


def _looks_wrong(attempt: Attempt, heard: Heard, seconds: float) -> bool:
    """Silence says nothing about the rate, unless the instrument was asked to speak."""
    if not heard.data:
        commands = attempt.commands
        asked = commands.start or commands.poll or commands.keep_alive or attempt.given
        return bool(asked) and seconds > _SECONDS_PER_SILENT_BAUD
    size = len(heard.data)
    enough = size > _BYTES_TO_JUDGE or (seconds > _SECONDS_TO_JUDGE and size > 16)
    return enough and not heard.is_text
