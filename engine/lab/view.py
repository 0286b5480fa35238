"""What one person may see of the records. In blinded mode that depends on their roles."""

from dataclasses import dataclass, replace

from device.messages import Message
from engine.models.assessment import Assessment
from engine.records.entries import FiledTest, Filter, Result
from engine.records.patient import GROUPS, Patient

CLINICAL = GROUPS[Message("records.group.clinic")]
"""The diagnosis, and the particulars that would give it away."""
BY_DIAGNOSIS = Filter.DIAGNOSED, Filter.UNDIAGNOSED
_BLANK = Patient("")


@dataclass(frozen=True)
class View:
    results: bool
    diagnoses: bool

    def patient(self, patient: Patient) -> Patient:
        if self.diagnoses:
            return patient
        return replace(patient, **{name: getattr(_BLANK, name) for name in CLINICAL})

    def test(self, test: FiledTest) -> FiledTest:
        if self.results and self.diagnoses:
            return test
        results = tuple(map(self._result, test.results))
        return replace(test, patient=self.patient(test.patient), results=results)

    def _result(self, result: Result) -> Result:
        """A refusal stays, since the test must be repeated."""
        if self.results or result.assessment.result is None:
            return result
        return replace(
            result, assessment=Assessment(reason=Message("records.blinded")), blinded=True
        )
