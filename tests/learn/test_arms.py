import pytest

from cadgui.errors import InputError
from cadgui.learn.arms import Arm, SearchSettings, check_arm
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.study.plan import load_preset


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"selector": "wolf"}, "no selector called 'wolf'"),
        ({"tuner": "bgwo"}, "no tuner called"),
        ({"classifier": "cnn"}, "no classifier called"),
        ({"selector": "bgwo", "selector_parameters": {"wolfs": 5}}, "Choose from wolves"),
        ({"selector": "gwo", "selector_parameters": {"wolves": 2}}, "greater than or equal to 3"),
        ({"selector": "ga", "selector_parameters": {"population": 7.5}}, "integer"),
        ({"selector": "ig-ga", "selector_parameters": {"crossover": 2}}, "crossover = 2"),
        ({"selector": "firefly-bgwo", "selector_parameters": {"variant": "gwo"}}, "'bgwo1'"),
        ({"tuner": "ifoa", "tuner_parameters": {"step": float("nan")}}, "step = nan"),
        ({"tuner": "aco", "tuner_parameters": {"evaporation": 1}}, "evaporation = 1"),
        ({"tuner": "grid", "tuner_parameters": {"levels": 10**9}}, "levels"),
        ({"tuner_parameters": {"flies": 5}}, "It has none"),
        ({"classifier_parameters": {"C": -1}}, "svm cannot take C = -1"),
        ({"classifier": "bucket", "classifier_parameters": {"models": 0}}, "models = 0"),
        ({"classifier": "bucket", "selector": "ga"}, "its own selecting"),
        ({"classifier": "bucket", "tuner": "ga"}, "its own selecting"),
        ({"selector": "mpca"}, "ct-tensor"),
    ],
)
def test_a_wrong_arm_is_refused_with_its_cause(fields, message):
    with pytest.raises(InputError, match=message):
        check_arm(Arm(**fields))


@pytest.mark.parametrize("registry", [SELECTORS, TUNERS])
def test_every_default_can_be_shown_in_a_form_and_given_back(registry):
    for name, entry in registry.items():
        defaults = {key: parameter.default for key, parameter in entry.parameters().items()}
        assert all(isinstance(value, int | float | str) for value in defaults.values())
        assert registry.check(name, defaults) == defaults


def test_wrapped_optimisers_show_their_parameters():
    assert SELECTORS["gwo"].parameters()["wolves"].default == 10
    assert TUNERS["ga"].parameters() == SELECTORS["ga"].parameters()
    assert set(SELECTORS["mpca"].parameters()) == {"variance", "components"}


@pytest.mark.parametrize(
    "fields", [{"cost": "f1"}, {"subset_classifier": "bucket"}, {"evaluations": 0}]
)
def test_wrong_settings_are_refused(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        SearchSettings(**fields)


def test_tuner_budgets():
    assert [SearchSettings().tuner_budget(name) for name in ("ifoa", "bayes")] == [200, 30]
    assert [SearchSettings(evaluations=99).tuner_budget(n) for n in ("ifoa", "bayes")] == [99, 30]
    assert SearchSettings(tuner_evaluations=50).tuner_budget("bayes") == 50


@pytest.mark.parametrize(
    ("preset", "methods"),
    [
        ("thermography", "gwo bgwo1 bgwo firefly firefly-bgwo knn tree svm"),
        ("bayesian", "relieff lasso sfs bayes tree naive-bayes svm knn ensemble"),
        ("genetic", "bucket ga bpso ig igr ig-ga igr-ga svm naive-bayes knn tree forest"),
        ("pancreas", "mpca ifoa foa grid ga pso aco qga qsa svm lda mlp"),
    ],
)
def test_a_preset_has_valid_distinct_arms_for_its_papers_methods(preset, methods):
    arms = load_preset(preset).arms
    for arm in arms:
        check_arm(arm, (64, 64, 2))
    assert len({arm.name for arm in arms}) == len(arms)
    used = {step for arm in arms for step in (arm.selector, arm.tuner, arm.classifier)}
    assert used - {"none"} == set(methods.split())
