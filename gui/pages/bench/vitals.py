"""A line of each sensor's health, the frame rate and lost frames."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from device.link.link import Link
from device.messages import Message
from engine.signals.readiness import Health, describe_health, health
from gui.plots.canvas import colour
from gui.widgets.labels import label, restyle
from gui.widgets.layouts import row

_COLOURS = {Health.SOUND: 2, Health.SETTLING: 1}
_FAULT_COLOUR = 3


class _Lamps(QWidget):
    """A lamp for each sensor. A sound one is a dot, and any other a bar."""

    def __init__(self) -> None:
        super().__init__()
        self._verdicts: list[Health] = []

    def show_health(self, verdicts: list[Health]) -> None:
        self._verdicts = verdicts
        self.setFixedSize(min(10 * len(verdicts), 260), 16)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for place, verdict in enumerate(self._verdicts):
                width, inset = self.width() / len(self._verdicts), 4.5 * (verdict is Health.SOUND)
                painter.setBrush(colour(_COLOURS.get(verdict, _FAULT_COLOUR)))
                painter.drawRoundedRect(
                    QRectF(place * width, inset, 0.7 * width, 16 - 2 * inset), 3, 3
                )


class Vitals(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._lamps, self.health, self.frame_rate = _Lamps(), label(), label()
        self.health.setMinimumWidth(1)
        self.setLayout(row(6, self._lamps, self.health, self.frame_rate, 6, grow=self.health))

    def follow(self, link: Link) -> None:
        test, frame_rate = link.test, link.frame_rate
        recording = test.frames.recording() if test else link.recent()
        verdicts = health(recording)
        faults = describe_health(recording, verdicts)
        self._lamps.show_health(verdicts)
        self.health.setText(faults or Message("bench.sensors_sound", count=len(verdicts)))
        restyle(self.health, tone="warn" if faults else "muted")
        rate = Message("bench.counting_frames")
        if hz := frame_rate.rate_hz:
            rate = Message("bench.frame_rate", rate=f"{hz:.{hz < 100:d}f}")
        lost = Message(
            "bench.frames_lost" if frame_rate.dropped else "bench.none_lost",
            count=frame_rate.dropped,
        )
        self.frame_rate.setText(f"{rate} · {lost}")
        restyle(self.frame_rate, tone="warn" if frame_rate.dropped else "muted")
