"""The form for hours of fasting and since smoking. An empty field is unknown."""

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QWidget

from device.link.journal import Conditions
from device.messages import Message
from engine.records.patient import Patient
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, row


class ConditionsForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._whose = ""
        self.fasting, self.cigarette = self._fields = [
            QLineEdit(placeholderText="?") for _ in range(2)
        ]
        for field in self._fields:
            pattern = QRegularExpression(r"[0-9]{1,4}([.,][0-9]{0,2})?")
            field.setValidator(QRegularExpressionValidator(pattern, self))
            field.setFixedWidth(52)
        fasting = label(Message("bench.fasting_for")), self.fasting, label(Message("bench.hours"))
        since, ago = label(Message("bench.last_cigarette")), label(Message("bench.hours_ago"))
        self.setLayout(row(*fasting, 14, since, self.cigarette, ago, STRETCH, spacing=6))

    @property
    def conditions(self) -> Conditions:
        texts = (field.text().replace(",", ".") for field in self._fields)
        return Conditions(*(float(text) if text else None for text in texts))

    def belong_to(self, patient: Patient | None) -> None:
        """One patient's answers never stay for the next. Those typed ahead are the next one's."""
        whose = (patient.id or patient.study_code) if patient else ""
        if self._whose not in ("", whose):
            for field in self._fields:
                field.clear()
        self._whose = whose
