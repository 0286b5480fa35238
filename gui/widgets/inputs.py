"""Form controls. Their `edited` signals come from the user alone."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QSpinBox,
    QWidgetAction,
)

from device.errors import UserError
from device.messages import listed


def number(low: int, high: int, value: int, suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    box.setValue(value)
    return box


def read_prevalence(text: str) -> float | None:
    """A percentage as typed -> a fraction; None for no text."""
    if not text.strip():
        return None
    with suppress(ValueError):
        if 0 < (percent := float(text.replace(",", ".").replace("%", ""))) < 100:
            return percent / 100
    raise UserError("Enter the prevalence in percent, between 0 and 100.")


class Choice(QComboBox):
    """One of some values, each shown under a title."""

    def __init__(self, edited: Callable[[], object] = lambda: None) -> None:
        super().__init__(minimumContentsLength=8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._values: list[str | None] = []
        self.activated.connect(lambda: edited())

    def offer(
        self,
        values: Iterable[str],
        chosen: str | None,
        nothing: str = "",
        title: Callable[[str], str] = str,
    ) -> None:
        """`nothing`, if given, is the title of a first entry whose value is None."""
        self._values = [*[None] * bool(nothing), *values]
        self.clear()
        self.addItems([nothing if value is None else title(value) for value in self._values])
        self.setCurrentIndex(self._values.index(chosen) if chosen in self._values else 0)

    @property
    def value(self) -> str | None:
        return self._values[self.currentIndex()] if self._values else None


class Ticks(QPushButton):
    """Several of some names, ticked in a drop-down list."""

    edited = Signal()

    def __init__(self, everything: str, nothing: str) -> None:
        super().__init__()
        self.setProperty("role", "field")
        self._everything, self._nothing = everything, nothing
        self.single = False
        """Exactly one name can be ticked."""
        self.list = QListWidget()
        # The whole row toggles, not only its small box.
        self.list.itemClicked.connect(self._toggle)
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self.list)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(lambda: self._toggle(self.list.currentItem()))
        menu = QMenu(self)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(self.list)
        menu.addAction(holder)
        self.setMenu(menu)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(place) for place in range(self.list.count())]

    def offer(self, names: Sequence[str], ticked: Sequence[str]) -> None:
        if list(names) != [item.text() for item in self._items()]:
            self.list.clear()
            self.list.addItems(names)
        for item in self._items():
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            item.setCheckState(
                Qt.CheckState.Checked if item.text() in ticked else Qt.CheckState.Unchecked
            )
        self.list.setFixedHeight(8 + min(len(names), 14) * max(self.list.sizeHintForRow(0), 1))
        everything = self._everything and len(self.ticked) == len(names) > 0
        text = (
            self._everything.format(len(names))
            if everything
            else listed(self.ticked, 3) or self._nothing
        )
        text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 180)
        self.setText("  " + text.replace("&", "&&"))  # a button with a menu ignores left padding

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(
            item.text() for item in self._items() if item.checkState() is Qt.CheckState.Checked
        )

    def _toggle(self, item: QListWidgetItem | None) -> None:
        if item:
            ticked = {item.text()} if self.single else set(self.ticked) ^ {item.text()}
            self.offer([each.text() for each in self._items()], list(ticked))
            self.edited.emit()
