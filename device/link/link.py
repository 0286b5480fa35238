"""The serial link: one thread that reads the port and runs tests, for every kind of source."""

import logging
import threading
import time
from collections import deque
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

import numpy as np

from device.discovery.listener import Listener
from device.errors import UserError
from device.formats.protocol import (
    ANNOUNCEMENT,
    Announcement,
    Decoded,
    Frame,
    LineSplitter,
    Restart,
)
from device.link.clock import ArrivalClock, InstrumentClock
from device.link.confirmations import Confirmations
from device.link.exchange import Exchange
from device.link.frame_rate import FrameRate
from device.link.journal import Journal, Ticket
from device.link.ports import find_again, identity_of, open_port
from device.link.sequence import BreathTest
from device.messages import Message
from device.profile import Phase, Profile, load_profile
from device.recording import FrameBuffer, Origin, Recording

PATIENCE_SECONDS = 6.0
"""Opening a port resets an Arduino for up to 3 s."""
WARM_UP_PATIENCE_SECONDS = 300.0
"""A board that has sent text, but no readings yet, may be warming up."""
RETRY_SECONDS = 1.0
_GREETING_SECONDS = 0.5
_CALENDAR_JUMP_SECONDS = 5

log = logging.getLogger(__name__)


class State(Enum):
    CONNECTING = auto()
    READY = auto()
    TESTING = auto()
    RECONNECTING = auto()
    CLOSED = auto()


class Link:
    """Opens the port in its own thread. `state` tells how that went, and `problem` why not.

    Once it has worked, it keeps trying to get the instrument back until it is closed.
    """

    def __init__(self, port: str, profile: Profile) -> None:
        self.port = port
        self.origin = Origin.MEASURED
        self.state = State.CONNECTING
        self.problem: str | None = None
        self.says = ""
        """The latest line of an instrument that sends text, but no readings yet."""
        self._has_heard = self._has_worked = False
        self.notices: deque[str] = deque(maxlen=20)
        """What happened that needs no action, for the caller to take."""
        self.settled = threading.Event()
        """Set once connecting has first succeeded or failed."""
        self.test: BreathTest | None = None
        self.last_test: Recording | None = None
        self.running_since = time.monotonic()
        self.chosen, self._built_in = profile, load_profile()
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._adopt(profile)
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._thread.start()

    def _adopt(self, profile: Profile) -> None:
        self.profile, fields = profile, profile.full_wire.fields
        self._monitor = FrameBuffer(profile, self.origin)
        self.frame_rate = FrameRate(profile.rate_hz)
        self._sensors = [
            (fields.index(s.field or s.name), s.scale, s.offset) for s in profile.sensors
        ]
        self._clock_place = fields.index(profile.wire.clock) if profile.wire.clock else None
        self._instrument_clock = InstrumentClock(profile, self.is_real_time)
        self._arrival_clock = ArrivalClock(profile)
        self._greeted_at = 0.0

    @property
    def is_real_time(self) -> bool:
        """The simulator may hurry."""
        return self.origin is Origin.MEASURED

    @property
    def needs_set_up(self) -> bool:
        """Something speaks on the port, but the built-in profile could not connect to it."""
        failed = self.state is State.CLOSED and bool(self.problem) and not self._has_worked
        return failed and self._has_heard and self.chosen == self._built_in

    def recent(self) -> Recording:
        """The latest readings between tests, with the newest at time 0."""
        recording = self._monitor.recording()
        assert recording.time is not None
        start = np.searchsorted(
            recording.time, recording.time[-1:].sum() - self.profile.monitor_seconds
        )
        ago = recording.time[start:] - recording.time[-1:]
        return replace(recording, values=recording.values[start:], time=ago, phase=None)

    def start_test(self, journal_path: Path, ticket: Ticket) -> BreathTest:
        with self._lock:
            if self.state is not State.READY:
                raise UserError(self.problem or Message("link.not_ready"))
            journal = Journal(journal_path, ticket, self.profile, self.origin)
            self.test = BreathTest(self.profile, self.origin, journal, self._switch_to)
            self.test.request_next_phase()
            self.state = State.TESTING
            return self.test

    def begin_sample(self) -> None:
        """The operator has connected the breath."""
        with self._lock:
            if self.test and self.test.awaits_operator:
                self.test.request_next_phase()

    def end_test(self, interruption: str | None) -> None:
        with self._lock:
            test, self.test = self.test, None
            if test:
                commands = self.profile.commands
                self._leave_the_breath(test)
                self._send(commands.idle)
                if interruption and commands.stop != commands.idle:
                    self._exchange.send(commands.stop)
                    self._exchange.send(commands.start)
                self._monitor = FrameBuffer(self.profile, self.origin)
                self.last_test = test.frames.recording(interruption)
                self.state = State.READY
                test.end(interruption)

    def close(self, wait: bool = True) -> None:
        self._closing.set()
        if wait:
            self._thread.join()

    def _send(self, command: str) -> bool:
        """Says whether a confirmation will come."""
        self._exchange.send(command)
        return self._unconfirmed.expect(command, time.monotonic())

    def _leave_the_breath(self, test: BreathTest | None) -> None:
        """`idle` may only stop the pump, and leave the valve open to the bag."""
        if test and Phase.SAMPLE in (test.phase, test.requested):
            self._send(self.profile.commands.purge or self.profile.commands.baseline)

    def _switch_to(self, phase: Phase) -> bool:
        return self._send(self.profile.command_for(phase))

    def _run(self) -> None:
        identity = identity_of(self.port)
        while not self._closing.is_set():
            self._connect(find_again(self.port, identity))
            if not self.settled.is_set():
                break
            self._closing.wait(RETRY_SECONDS)
        self.state = State.CLOSED
        self.settled.set()

    def _connect(self, name: str | None) -> None:
        problem = None
        try:
            if name is None:
                raise UserError(Message("link.unplugged", port=self.port))
            with open_port(name, self.profile.port) as self._port:
                self.port = name
                try:
                    self._listen()
                finally:
                    self._leave_the_breath(self.test)
                    self._exchange.finish()
        except UserError as error:
            problem = str(error)
        except Exception:
            log.exception("the link failed")
            problem = Message("link.failed")
        with self._lock:
            # The first cause is the one to tell, not each failure to come back.
            if self.state is not State.RECONNECTING or problem is None:
                self.problem = problem
            self.end_test(problem or Message("link.disconnected"))
            self.state = State.RECONNECTING if self.settled.is_set() else State.CONNECTING

    def _start_over(self, profile: Profile) -> None:
        self._adopt(profile)
        self._exchange = Exchange(self._port, profile.full_wire, profile.commands, profile.rate_hz)
        self._unconfirmed = Confirmations(self._exchange.codec, profile.commands.confirmed)

    def _listen(self) -> None:
        self._start_over(self.profile)
        announcements, self._bytes_since_frame = LineSplitter(), 0
        self._last_frame_at = self.running_since = time.monotonic()
        self._listener: Listener | None = Listener(self.running_since)
        """Until the first frame, it tells warm-up text from another instrument's frames."""
        calendar = time.time() - time.monotonic()
        while not self._closing.is_set():
            chunk, now = self._exchange.turn(), time.monotonic()
            self._bytes_since_frame += len(chunk)
            self._has_heard |= bool(chunk)
            with self._lock:
                for line in announcements.feed(chunk):
                    if line.startswith(ANNOUNCEMENT) and (
                        announcement := Announcement.decode(line)
                    ):
                        self._hear(announcement)
                self._receive(self._exchange.decode(chunk), now)
                if self.state in (State.CONNECTING, State.RECONNECTING):
                    self._greet(now)
            if self._listener:
                self._listener.feed(chunk, now)
                self.says = self._listener.heard.last_words
            if abs((offset := time.time() - time.monotonic()) - calendar) > _CALENDAR_JUMP_SECONDS:
                self.notices.append(Message("link.clock_changed"))
            calendar = offset
            self._check_patience(now)

    def _greet(self, now: float) -> None:
        """The simulator announces itself before it confirms, and oftener than this waits."""
        commands, is_due = self.profile.commands, now - self._greeted_at > _GREETING_SECONDS
        if commands.confirmed and commands.idle:
            greets = is_due and (bool(self._unconfirmed) or not self._greeted_at)
        else:
            has_waited = len(self._monitor) > 0 and now - self.running_since > _GREETING_SECONDS
            greets = has_waited and not self._greeted_at
        if greets:
            self._greeted_at = now
            self._send(commands.idle)
        if self._greeted_at and not self._unconfirmed and len(self._monitor):
            if self.problem:
                self.notices.append(Message("link.back", port=self.port))
            self.state, self.problem, self._has_worked = State.READY, None, True
            self.settled.set()

    def _check_patience(self, now: float) -> None:
        patience = PATIENCE_SECONDS + 3 / self.profile.rate_hz
        if not self._listener:
            self._unconfirmed.check(now - patience - 1)
        if now - self._last_frame_at > patience and (cause := self._why_no_frames(now, patience)):
            raise UserError(Message("link.no_readings", port=self.port, cause=cause))

    def _why_no_frames(self, now: float, patience: float) -> str | None:
        """None while they may yet come."""
        misfit, heard = self._exchange.codec.misfit, self._listener and self._listener.heard
        if heard and now - self.running_since < patience + self.profile.boot_seconds:
            return None
        if not self._bytes_since_frame:
            if self.frame_rate.frames:
                return Message("link.gone_silent")
            return Message("link.nothing_arrives")
        if not heard:
            return misfit or Message("link.readings_stopped")
        if not heard.is_text:
            baud = self.profile.port.baud
            return misfit or Message("link.not_frames", baud=baud)
        if heard.is_settled or heard.misfit:
            return misfit or heard.misfit or Message("link.other_form")
        if now - self.running_since < max(self.profile.warm_up_seconds, WARM_UP_PATIENCE_SECONDS):
            return None
        return misfit or Message("link.last_words", words=self.says)

    def _hear(self, announcement: Announcement) -> None:
        """The lab's own profile stays, if it can read what the simulator plays."""
        chosen, theirs = self.chosen, announcement.profile
        shapes = {(p.wire.kind, len(p.full_wire.fields)) for p in (chosen, theirs)}
        keeps = not announcement.binding and len(shapes) == 1 and chosen != self._built_in
        profile = chosen if keeps else theirs
        if (announcement.origin, profile) != (self.origin, self.profile):
            self.end_test(Message("link.other_source"))
            self.origin = announcement.origin
            self._start_over(profile)
            self.state = State.CONNECTING

    def _receive(self, messages: list[Decoded], now: float) -> None:
        count = sum(isinstance(message, Frame) for message in messages)
        arrivals = iter(self._arrival_clock.times_of(count, now))
        try:
            for message in messages:
                if isinstance(message, Restart):
                    self._restarted(now)
                elif not isinstance(message, Frame):
                    self._confirm(message)
                elif (seconds := self._time_of(message, next(arrivals), now)) is not None:
                    self._take(seconds, message.values, now)
            if self.test:
                self.test.journal.flush()
        except OSError as error:
            self.end_test(Message("link.readings_unwritable", cause=error.strerror))

    def _confirm(self, message: Decoded) -> None:
        self._unconfirmed.take(message)
        test = self.test
        if (
            test
            and test.requested is not None
            and not self._unconfirmed.are_owed_for(self.profile.command_for(test.requested))
        ):
            test.begin_requested_phase()

    def _time_of(self, frame: Frame, by_arrival: float, now: float) -> float | None:
        if self._clock_place is None:
            return by_arrival
        clock = self._instrument_clock
        restarts, seconds = clock.restarts, clock.time_of(frame.values[self._clock_place], now)
        if clock.restarts > restarts:
            self._restarted(now)
        return seconds

    def _restarted(self, now: float) -> None:
        self.end_test(Message("link.restarted"))
        self.notices.append(Message("link.restarted"))
        self.running_since = now

    def _take(self, seconds: float, fields: list[float], now: float) -> None:
        if self._listener:  # what it was sent while it booted is lost
            self._listener, self.says = None, ""
            self._unconfirmed.date_from(now)
        self._last_frame_at, self._bytes_since_frame = now, 0
        self._exchange.hold_start()
        self.frame_rate.count(seconds, now)
        values = [fields[place] * scale + offset for place, scale, offset in self._sensors]
        if self.test:
            if ending := self.test.add(seconds, values):
                self.end_test(ending.interruption)
            return
        self._monitor.append(seconds, Phase.BASELINE, values)
        shown = max(int(1.5 * self.profile.monitor_seconds * self.profile.rate_hz), 2)
        if len(self._monitor) > 2 * shown:
            self._monitor.keep_last(shown)
