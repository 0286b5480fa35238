"""Form controls. Their `edited` signals come from the user alone."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QListView, QMenu, QPushButton, QSpinBox, QWidgetAction

from device.errors import UserError
from device.messages import Message, listed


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
    raise UserError(Message("widgets.bad_prevalence"))


class Choice(QComboBox):
    """A drop-down list of values, each shown under a title."""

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
        title: Callable[[str], str] | None = None,
    ) -> None:
        """A dict gives the titles too. `nothing` is that of a first entry whose value is None."""
        title = title or (values.__getitem__ if isinstance(values, dict) else str)
        self._values = [*[None] * bool(nothing), *values]
        self.clear()
        self.addItems([nothing if value is None else title(value) for value in self._values])
        self.setCurrentIndex(self._values.index(chosen) if chosen in self._values else 0)

    @property
    def value(self) -> str | None:
        return self._values[self.currentIndex()] if self._values else None


def _all_ticked(count: int) -> str:
    return Message("widgets.all_ticked", count=count)


class _TickModel(QStringListModel):
    ticked: tuple[str, ...] = ()

    def data(
        self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if role == Qt.ItemDataRole.CheckStateRole:
            return Qt.CheckState.Checked if index.data() in self.ticked else Qt.CheckState.Unchecked
        return super().data(index, role)


class MultiChoice(QPushButton):
    """A drop-down list of names with check boxes."""

    edited = Signal()

    def __init__(self, nothing: str, everything: Callable[[int], str] | None = _all_ticked) -> None:
        """The button's text with none ticked, and with all, given their number."""
        super().__init__()
        self.setProperty("role", "field")
        self._everything, self._nothing = everything, nothing
        self.single = False
        """Exactly one name can be ticked."""
        self._model, self.list = _TickModel(self), QListView()
        self.list.setModel(self._model)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        # The whole row toggles, not only its small box.
        self.list.clicked.connect(self._toggle)
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self.list)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(lambda: self._toggle(self.list.currentIndex()))
        menu = QMenu(self)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(self.list)
        menu.addAction(holder)
        self.setMenu(menu)

    def offer(self, names: Sequence[str], ticked: Sequence[str]) -> None:
        if list(names) != self._model.stringList():
            self._model.setStringList(list(names))
        self._model.ticked = tuple(name for name in names if name in ticked)
        self.list.viewport().update()
        self.list.setFixedHeight(8 + min(len(names), 14) * max(self.list.sizeHintForRow(0), 1))
        if self._everything and len(self.ticked) == len(names) > 0:
            text = self._everything(len(names))
        else:
            text = listed(self.ticked, 3) or self._nothing
        text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 180)
        self.setText("  " + text.replace("&", "&&"))  # a button with a menu ignores left padding

    @property
    def ticked(self) -> tuple[str, ...]:
        return self._model.ticked

    def _toggle(self, index: QModelIndex) -> None:
        if index.isValid():
            ticked = {index.data()} if self.single else set(self.ticked) ^ {index.data()}
            self.offer(self._model.stringList(), list(ticked))
            self.edited.emit()
