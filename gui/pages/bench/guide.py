"""The panel that says what to do now: the phases, a prompt, a countdown and one button."""

import math
from collections.abc import Callable

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from device.profile import Phase, Profile
from gui.widgets.buttons import button
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, row

_STEPS = 1000


class _SingleClick(QPushButton):
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a double click on Start would land on Stop."""


class Guide(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._action: Callable[[], object] | None = None
        self._names = [label(role="caption") for _ in Phase]
        self._bars = [QProgressBar(maximum=_STEPS, textVisible=False) for _ in Phase]
        self.title, self.prompt = label(role="title", wrap=True), label(role="prompt", wrap=True)
        self.countdown = label(role="countdown")
        self.button = _SingleClick()
        self.button.clicked.connect(lambda: self._action and self._action())
        self.button.setMinimumHeight(40)
        self._other_action: Callable[[], object] | None = None
        self.other = button("", lambda: self._other_action and self._other_action(), "link")
        phases = row(
            *(
                column(bar, name, spacing=4)
                for bar, name in zip(self._bars, self._names, strict=True)
            ),
            spacing=4,
        )
        self.setLayout(
            column(
                phases,
                4,
                self.title,
                self.prompt,
                self.countdown,
                STRETCH,
                row(STRETCH, self.other),
                self.button,
            )
        )

    def offer(
        self,
        title: str,
        prompt: str,
        action_name: str,
        action: Callable[[], object] | None,
        primary: bool = True,
        other: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        """Without an action the button is greyed. Enter presses only a primary one."""
        self.title.setText(title)
        self.prompt.setText(prompt)
        self._action, self._other_action = action, other[1] if other else None
        self.other.setText(other[0] if other else "")
        self.other.setVisible(other is not None)
        self.button.setText(action_name)
        self.button.setEnabled(action is not None)
        restyle(self.button, role="primary" if primary else "")

    def press_if_primary(self) -> None:
        if self.button.property("role") == "primary":
            self.button.click()

    def show_progress(
        self,
        profile: Profile | None,
        phase: Phase | None = None,
        seconds_left: float | None = 0,
        whole: bool = False,
    ) -> None:
        for each, name, bar in zip(Phase, self._names, self._bars, strict=True):
            seconds = profile.seconds(each) if profile else 0
            name.setText(each.name.title() + f" {seconds:.0f} s" * bool(seconds))
            restyle(name, tone="accent" if each is phase else "")
            share = (
                1 - (seconds_left or 0) / seconds
                if each is phase
                else whole or (phase is not None and each < phase)
            )
            bar.setValue(round(_STEPS * share))
            for widget in (name, bar):
                widget.setVisible(profile is None or seconds > 0)
        minutes, rest = divmod(math.ceil(round(seconds_left or 0, 3)), 60)
        show_text(self.countdown, None if None in (phase, seconds_left) else f"{minutes}:{rest:02}")
