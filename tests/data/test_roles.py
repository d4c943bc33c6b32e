import pickle

import pytest

from cadgui.data.roles import PositiveClassNeeded, order_classes
from cadgui.errors import InputError


@pytest.mark.parametrize(
    "classes",
    [
        ("benign", "malignant"),
        ("B", "M"),
        ("healthy", "Sick"),
        ("normal", "cancer"),
        ("normal", "abnormal"),
        ("normal", "pancreatic_tumor"),
        ("tumour-free", "tumour"),
        ("no cancer", "cancer"),
        ("non-malignant", "malignant"),
        ("benign tumour", "malignant tumour"),
        ("control", "case"),
        ("0", "1"),
        ("-1", "1"),
        ("FALSE", "TRUE"),
        ("benign", "normal", "malignant"),
    ],
)
def test_an_evident_positive_class_comes_last(classes):
    assert order_classes([*classes[::-1], ""]) == classes


@pytest.mark.parametrize("classes", [("1", "2"), ("F", "M"), ("2", "4"), ("cancer", "tumour")])
def test_any_other_is_asked_for(classes):
    with pytest.raises(PositiveClassNeeded, match="--positive") as raised:
        order_classes(classes)
    assert pickle.loads(pickle.dumps(raised.value)).choices == classes
    assert order_classes(classes, classes[0]) == classes[::-1]


def test_a_positive_class_that_no_case_has_is_refused():
    with pytest.raises(InputError, match="'B', 'M'"):
        order_classes("BM", "malignant")
