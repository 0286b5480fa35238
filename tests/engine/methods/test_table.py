"""The table of methods, and what derives from its rows."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from engine.datasets.dataset import Kind
from engine.methods.options import parse_settings, resolve_methods
from engine.methods.pipelines import build_steps, effective_settings
from engine.methods.registry import GRID, METHODS, SETTINGS, STEPS

USES = [(method, kind) for method in METHODS.values() for kind in method.kinds]


def test_a_storage_name_stands_for_one_class():
    steps = {step for method, kind in USES for step in method.steps_for(kind)}
    assert len(steps) == len(STEPS) == len({step.estimator for step in steps})


def test_seeds_and_the_order_of_a_search_stay_what_released_studies_used():
    *_, auto = build_steps("auto", Kind.TABLE, {}, seed=1).values()
    assert auto.random_state == 1255973162
    assert " ".join(GRID) == "components sigma units layers activation epochs theta alpha"


def test_each_row_names_the_settings_of_its_steps_and_has_its_words():
    for method, kind in USES:
        rows, used = method.rows_for(kind), effective_settings([method.name], kind, {})
        assert {each.name for row in rows for each in row.settings} - {"recipe"} == used.keys()
        assert parse_settings(f"{name}={value}" for name, value in used.items()) == used
        given = {name: SETTINGS[name].allowed[-1] for name in used}
        for facts in used, given | {"multiclass": True, "recordings": True}:
            said = [sentence for row in rows for sentence in row.describe(facts)]
            assert method.title and all(each.endswith(".") and "None" not in each for each in said)
    assert all(setting.meaning for setting in SETTINGS.values())


@given(st.sampled_from(list(SETTINGS.values())), st.text() | st.floats() | st.integers(-2, 600))
def test_a_value_is_allowed_or_refused_by_name(setting, typed):
    try:
        value = parse_settings([f"{setting.name}={typed}"])[setting.name]
    except UserError as error:
        assert str(error).code == "methods.bad_value" and setting.name in str(error)
    else:
        assert (value is None and setting.optional) or type(value) is setting.type
        assert value in (None, *setting.allowed) or setting.allowed[0] < value < setting.allowed[1]


@pytest.mark.parametrize("text", ["units=1.5", "units=none", "theta=nan", "theta=0.1", "wavelet=x"])
def test_a_bad_value_is_refused(text):
    with pytest.raises(UserError, match="must be"):
        parse_settings([text])


def test_a_setting_is_read_as_people_type_it():
    assert parse_settings([" Learning-Rate = 0,01", "wavelet=None"]) == {
        "learning_rate": 0.01,
        "wavelet": None,
    }


def test_a_wrong_method_is_told_the_right_ones():
    with pytest.raises(UserError, match=r"no method 'x'.*boosted-fe.*rocket.*extra-trees"):
        resolve_methods(["x"], Kind.TABLE)
    with pytest.raises(UserError, match="panel takes spectra and tables, not recordings"):
        resolve_methods(["panel"], Kind.RECORDINGS)


@pytest.mark.soak
def test_the_table_loads_no_estimator():
    code = "import sys, engine.methods.registry; print({'scipy', 'sklearn'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
