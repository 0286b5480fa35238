"""A recording's plot with its controls: the view, raw or relative, which sensors, and a cursor."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSettings
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from device.messages import Message
from device.recording import Recording
from engine.signals.grid import clean_air
from gui.plots.downsampling import Downsampled, Downsampler, times_of
from gui.plots.radar import Radar
from gui.plots.small_multiples import SmallMultiples
from gui.plots.traces import Traces
from gui.widgets.inputs import MultiChoice
from gui.widgets.layouts import STRETCH, column, row


class TraceView(QWidget):
    def __init__(self, memory: QSettings) -> None:
        super().__init__()
        self._memory, self._downsampler = memory, Downsampler()
        self._downsampled: Downsampled | None = None
        self._names: list[str] = []
        self._cursor_time: float | None = None
        self.together, self.apart, self.radar = Traces(), SmallMultiples(), Radar()
        self.views, self._stack = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        for title, view in (
            (Message("bench.one_plot"), self.together),
            (Message("bench.each_sensor"), self.apart),
            (Message("bench.radar"), self.radar),
        ):
            self.views.addTab(title)
            self._stack.addWidget(view)
        self.relative = QCheckBox(Message("bench.relative"))
        self.sensors = MultiChoice(
            Message("bench.all"), lambda count: Message("widgets.all_sensors", count=count)
        )
        self.relative.setToolTip(Message("bench.about_relative"))
        self.sensors.setFixedWidth(150)
        for watched in (self.together.viewport(), self.apart):
            watched.setMouseTracking(True)
            watched.installEventFilter(self)
        controls = row(self.views, STRETCH, self.relative, 4, self.sensors)
        self.setLayout(column(controls, self._stack, spacing=2, grow=self._stack))
        self.views.setCurrentIndex(int(str(memory.value("traces", 0))))
        self.views.currentChanged.connect(lambda place: memory.setValue("traces", place))
        for signal in (self.views.currentChanged, self.relative.toggled, self.sensors.edited):
            signal.connect(self._draw)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            view = self.apart if watched is self.apart else self.together
            self._cursor_time = view.time_at(event.position())
            self._draw()
        elif event.type() == QEvent.Type.Leave:
            self._cursor_time = None
            self._draw()
        return False

    def show_recording(
        self, recording: Recording, span: tuple[float, float] | None = None, growing: object = None
    ) -> None:
        if recording.sensor_names != self._names:
            self._names = recording.sensor_names
            self.sensors.offer(self._names, self._names)
        self._downsampled = self._downsampler.downsample(recording, span, growing)
        self._draw()

    def _draw(self) -> None:
        self._stack.setCurrentIndex(self.views.currentIndex())
        view = self._stack.currentWidget()
        self.relative.setEnabled(view is not self.radar)
        if not (downsampled := self._downsampled):
            return
        recording, ticked = downsampled.recording, set(self.sensors.ticked or self._names)
        shown = [place for place, name in enumerate(self._names) if name in ticked]
        if view is self.radar:
            self.radar.draw(downsampled, shown, clean_air(recording))
            return
        level = clean_air(recording) if self.relative.isChecked() else None
        time, cursor = times_of(recording), None
        if self._cursor_time is not None and len(time):
            row_at = np.searchsorted(time, self._cursor_time - recording.period / 2)
            cursor = min(int(row_at), len(time) - 1)
        (self.apart if view is self.apart else self.together).draw(
            downsampled, shown, level, cursor
        )
