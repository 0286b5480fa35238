"""A study with a field of each kind."""

from dataclasses import replace

from engine.records.definition import Field, FieldKind, Scope

BAG = Field("Bag number", Scope.TEST, required=True, unique=True)
COLLECTED = Field("Time of collection", Scope.TEST, FieldKind.DATE_AND_TIME)
VOLUME = Field("Volume", Scope.TEST, FieldKind.NUMBER, unit="L", lowest=0.5, highest=5)
ARM = Field("Study arm", Scope.PATIENT, FieldKind.CHOICE, required=True, choices=("A", "NA"))
WRISTBAND = Field("Wristband", Scope.PATIENT, unique=True)
FIELDS = (BAG, COLLECTED, VOLUME, ARM, WRISTBAND)


def define(lab, *fields, **others):
    before = lab.definition.get()
    return lab.definition.define(before, replace(before, fields=fields or before.fields, **others))
