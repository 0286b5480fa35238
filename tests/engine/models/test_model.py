from dataclasses import replace

import numpy as np
import pytest

import resources
from device.errors import UserError
from device.profile import Sensor
from device.recording import Origin
from device.simulator.sensor_array import simulate_recording
from engine.base.archive import Format
from engine.models.assessment import NO_MODEL, without_model
from engine.models.storage import FORMAT, load_model, save_model
from engine.models.training import train
from engine.studies.workers import IN_THIS_PROCESS

SOUND = simulate_recording(np.random.default_rng(77), diseased=True, effect=2)


def rows(kept):
    return replace(SOUND, values=SOUND.values[kept], time=SOUND.time[kept], phase=SOUND.phase[kept])


def sensor_3(change):
    values = SOUND.values.copy()
    values[:, 3] = change(values[:, 3])
    return replace(SOUND, values=values)


def as_a_file_would_give_it(recording):
    plain = tuple(Sensor(s.name, climate=s.climate) for s in recording.sensors)
    return replace(recording, profile=None, sensors=plain)


def shifted(rows):
    return replace(SOUND, values=SOUND.values[np.clip(np.arange(1275) - rows, 0, 1274)])


FLAWED = {
    "no breath reached": simulate_recording(np.random.default_rng(1), None),
    "came late: about 2": shifted(160),
    "came early": shifted(-40),
    "holds no sample": rows(slice(100)),
    "cut short: 60.0 s": rows(slice(600)),
    "has gaps": rows(np.r_[:400, 410:1275]),
    "readings of TGS826 are missing": sensor_3(lambda v: np.where(np.arange(1275) % 20, v, np.nan)),
    "Flat sensor: TGS826": sensor_3(lambda v: 1.5),
    "Saturated sensor: TGS826": sensor_3(lambda v: np.minimum(3 * v, 5)),
}


def test_a_sound_recording_gets_votes(demo_model):
    assessment = demo_model.assess(SOUND)
    assert (assessment.result, assessment.reason) == ("cancer", None)
    assert sum(assessment.votes.values()) == 11
    assert assessment.score == assessment.votes["cancer"] / 11
    assert without_model(SOUND) == NO_MODEL


@pytest.mark.parametrize("reason", FLAWED)
def test_a_flawed_recording_gets_a_reason_instead(demo_model, reason):
    recording = FLAWED[reason]
    for assessment in (
        demo_model.assess(recording),
        demo_model.assess(as_a_file_would_give_it(recording)),
        without_model(recording),
    ):
        assert assessment.result is None and assessment.score is None
        assert reason in assessment.reason


def test_one_lost_frame_or_a_lost_purge_does_not_cost_the_result(demo_model):
    assert demo_model.assess(rows(np.r_[:400, 401:830])).result == "cancer"


def test_sensors_are_matched_by_name(demo_model):
    reordered = replace(SOUND, sensors=SOUND.sensors[::-1], values=SOUND.values[:, ::-1])
    assert demo_model.assess(reordered) == demo_model.assess(SOUND)
    renamed = replace(SOUND, sensors=(Sensor("MQ3"), *SOUND.sensors[1:]))
    assert "lacks TGS2620; it has MQ3" in demo_model.assess(renamed).reason


@pytest.mark.parametrize("origin", [Origin.MEASURED, Origin.REPLAYED])
def test_simulated_and_real_never_score_each_other(demo_model, origin):
    assert "never scores a real" in demo_model.assess(replace(SOUND, origin=origin)).reason
    real_model = replace(demo_model, card=replace(demo_model.card, origin=Origin.MEASURED))
    assert "is simulated" in real_model.assess(SOUND).reason
    assert real_model.assess(replace(SOUND, origin=origin)).result == "cancer"


@pytest.mark.parametrize("method", ["gru-ae+msep", "raw+adaboost", "pca+sdacc", "kpca+bagging"])
def test_a_model_is_validated_and_survives_its_file(cohort_task, method, tmp_path):
    model = train(cohort_task, "small", method, {"epochs": 30}, jobs=IN_THIS_PROCESS)
    assert model.card.estimates["accuracy"].value > 0.7
    assert (model.card.origin, model.card.positive) == (Origin.SIMULATED, "cancer")
    save_model(model, tmp_path / "model")
    loaded, values = load_model(tmp_path / "model"), cohort_task.dataset.values
    assert loaded.card.to_dict() == model.card.to_dict()
    assert loaded.score(values) == model.score(values)
    assert loaded.score(values[:1])[0].seen_in_training
    assert b"S001" not in (tmp_path / "model").read_bytes()


def loop_in_a_tree(description, arrays):
    arrays["1/child_"][:] = 0


def foreign_class(description, arrays):
    description["steps"][0]["type"] = "Popen"


def misshapen_weights(description, arrays):
    arrays["0/encoder_/1"] = arrays["0/encoder_/1"][:10]


def feature_out_of_range(description, arrays):
    arrays["1/feature_"][0] = 10_000


@pytest.mark.parametrize(
    "tamper", [loop_in_a_tree, foreign_class, misshapen_weights, feature_out_of_range]
)
def test_an_unsound_model_is_refused(tamper, tmp_path):
    _, description, arrays = FORMAT.read(resources.DEMO_MODEL)
    tamper(description, arrays)
    FORMAT.write(tmp_path / "model", description, arrays)
    with pytest.raises(UserError, match="not a sound model"):
        load_model(tmp_path / "model")


def test_a_damaged_foreign_or_newer_file_is_refused(tmp_path):
    whole = resources.DEMO_MODEL.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for content, cause in (
        (bytes(flipped), "checksum"),
        (whole[:-9], "is damaged"),
        (b"file,label\n", "not a Breathprint model"),
        (Format("model", 99).pack({}, {}), "newer"),
    ):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(UserError, match=cause):
            load_model(tmp_path / "model")


def test_a_recording_that_lost_its_phases_or_its_unit_of_time_is_not_scored(demo_model):
    plain = as_a_file_would_give_it(SOUND)
    for changed in (replace(plain, phase=None), replace(plain, time=np.arange(1275.0))):
        assert "where the model's lasted 90 s" in demo_model.assess(changed).reason


def test_readings_in_other_units_are_not_scored(demo_model):
    millivolts = replace(as_a_file_would_give_it(SOUND), values=1000 * SOUND.values)
    assert "other units" in demo_model.assess(millivolts).reason


def test_every_simulated_blank_is_refused_and_no_simulated_breath(demo_model):
    rng = np.random.default_rng(5)
    for turn in range(100):
        assert without_model(simulate_recording(rng, None)).is_refusal
        assert demo_model.assess(simulate_recording(rng, turn % 2 == 0)).result


@pytest.mark.parametrize(
    ("gain", "reason"),
    [(np.r_[1, 1, -1, np.ones(10)], "response of TGS2600."), (0.1, "far weaker")],
)
def test_a_breath_unlike_the_training_data_is_never_a_negative(demo_model, gain, reason):
    odd = replace(SOUND, values=SOUND.values[0] + (SOUND.values - SOUND.values[0]) * gain)
    assert reason in demo_model.assess(as_a_file_would_give_it(odd)).reason


@pytest.mark.parametrize("rate", [2, 100])
def test_a_slower_or_faster_instrument_is_resampled_by_time(demo_model, rate):
    time = np.arange(170 * rate) / rate
    values = np.column_stack([np.interp(time, SOUND.time, column) for column in SOUND.values.T])
    phase = np.searchsorted([20, 110], time, "right").astype(np.int8)
    profile = replace(SOUND.profile, rate_hz=rate, clock_hz=None)
    other = replace(SOUND, values=values, time=time, phase=phase, profile=profile)
    assert demo_model.assess(other).score == pytest.approx(demo_model.assess(SOUND).score, abs=0.1)


@pytest.mark.parametrize("every", [1, 8, 75])
def test_a_drifting_blank_is_no_breath_at_any_rate(every):
    rng = np.random.default_rng(every)
    values = SOUND.values[0] * (
        1 + np.linspace(0, 0.015, 1275)[:, None] + rng.normal(0, 0.001, (1275, 13))
    )
    for recording, refused in ((replace(SOUND, values=values), True), (SOUND, False)):
        slow = replace(
            recording,
            values=recording.values[::every],
            time=SOUND.time[::every],
            phase=SOUND.phase[::every],
            profile=None,
        )
        assert ("no breath" in without_model(slow).reason) is refused


def test_a_quiet_sensor_that_levels_off_is_not_saturated():
    counts = np.round(400 + 80 * (1 - np.exp(-np.maximum(SOUND.time - 20, 0) / 4)))
    assert without_model(as_a_file_would_give_it(sensor_3(lambda _: counts))) == NO_MODEL
