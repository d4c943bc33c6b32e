from cadgui.learn.arms import Arm
from cadgui.study.plan import StudyPlan, choose_arms

DEFAULT = StudyPlan().arms


def names(arms):
    return [arm.name for arm in arms]


def test_baselines_are_there_unless_selectors_are_named():
    assert names(choose_arms(DEFAULT, [], [], ["knn"]))[:2] == ["knn", "random + knn"]
    chosen = choose_arms(DEFAULT, ["none", "firefly"], ["ifoa"], [])
    assert names(chosen) == ["ifoa + svm", "firefly + ifoa + svm"]


def test_the_bucket_inherits_no_selector():
    assert choose_arms(DEFAULT, [], [], ["bucket"]) == (Arm(classifier="bucket"),)


def test_a_presets_parameters_and_sweeps_survive():
    preset = (
        Arm(selector="mpca", tuner="ifoa", cost_weight=0.5, label="w 0.5"),
        Arm(selector="mpca", tuner="ifoa", cost_weight=0.9, label="w 0.9"),
        Arm(selector="mpca", classifier="knn", classifier_parameters={"k": 3}),
    )
    assert choose_arms(preset, [], ["none"], ["knn"]) == preset[2:]
    swapped = choose_arms(preset, ["none"], [], [])
    assert [arm.cost_weight for arm in swapped] == [0.5, 0.9, None]
    assert swapped[2].classifier_parameters == {"k": 3}
