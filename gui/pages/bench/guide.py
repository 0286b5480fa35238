"""The panel that says what to do now: the phases, a prompt, a countdown and one button."""

import math
from collections.abc import Callable

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from device.link.sequence import BreathTest
from device.messages import Message
from device.profile import Phase, Profile
from engine.lab.bench_state import Action, Step
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, row

_STEPS = 1000


class _SingleClick(QPushButton):
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a double click on Start would land on Stop."""


class Guide(QWidget):
    def __init__(self, take: Callable[[Action], None]) -> None:
        super().__init__()
        self._step = Step("", "", enabled=False)
        self._names = [label(role="caption") for _ in Phase]
        self._bars = [QProgressBar(maximum=_STEPS, textVisible=False) for _ in Phase]
        self.title, self.prompt = label(role="title", wrap=True), label(role="prompt", wrap=True)
        self.countdown = label(role="countdown")
        self.button = _SingleClick()
        self.button.clicked.connect(lambda: take(self._step.action))
        self.button.setMinimumHeight(40)
        self.other = button(
            "", lambda: take(self._step.other) if self._step.other else None, "link"
        )
        pairs = zip(self._bars, self._names, strict=True)
        phases = row(*(column(*pair, spacing=4) for pair in pairs), spacing=4)
        texts, other = (self.title, self.prompt, self.countdown), row(STRETCH, self.other)
        self.setLayout(column(phases, 4, *texts, STRETCH, other, self.button))

    def show_step(self, step: Step) -> None:
        self._step = step
        self.title.setText(step.title)
        self.prompt.setText(step.prompt)
        self.other.setText(step.other.label if step.other else "")
        self.other.setVisible(step.other is not None)
        self.button.setText(step.action.label)
        self.button.setEnabled(step.enabled)
        restyle(self.button, role="" if step.action.is_deliberate else "primary")

    def press_if_primary(self) -> None:
        if not self._step.action.is_deliberate:
            self.button.click()

    def show_progress(self, profile: Profile | None, test: BreathTest | None, whole: bool) -> None:
        phase = test.phase if test else None
        seconds_left = test.seconds_left if test and not test.awaits_operator else None
        for each, name, bar in zip(Phase, self._names, self._bars, strict=True):
            seconds = profile.seconds(each) if profile else 0
            timed = Message("bench.phase_lasts", phase=each.title, seconds=seconds)
            name.setText(timed if seconds else each.title)
            restyle(name, tone="accent" if each is phase else "")
            is_over = whole or (phase is not None and each < phase)
            share = 1 - (seconds_left or 0) / seconds if each is phase else is_over
            bar.setValue(round(_STEPS * share))
            for widget in (name, bar):
                widget.setVisible(profile is None or seconds > 0)
        minutes, rest = divmod(math.ceil(round(seconds_left or 0, 3)), 60)
        show_text(self.countdown, None if seconds_left is None else f"{minutes}:{rest:02}")
