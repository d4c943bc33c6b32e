"""What to fit: an arm, the settings that its searches share, and the checks made before a run."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict

from cadgui.errors import InputError
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.classifiers.method import configure
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.learn.costs import COSTS
from cadgui.search.parameters import Count, FoldCount, Fraction

Parameters = dict[str, Any]


def _cost_name(name: str) -> str:
    COSTS[name]
    return name


def _classifier_name(name: str) -> str:
    configure(name)
    return name


CostName = Annotated[str, AfterValidator(_cost_name)]
ClassifierName = Annotated[str, AfterValidator(_classifier_name)]


class Arm(BaseModel):
    """One selector, tuner and classifier."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    selector: str = "none"
    tuner: str = "none"
    classifier: str = "svm"
    selector_parameters: Parameters = {}
    tuner_parameters: Parameters = {}
    classifier_parameters: Parameters = {}
    cost: CostName | None = None
    cost_weight: Fraction | None = None
    """This and `cost` replace the study's, for an arm that compares costs."""
    label: str | None = None

    @property
    def name(self) -> str:
        """The label, or the steps taken, such as `bgwo + ifoa + svm`."""
        steps = (self.selector, self.tuner, self.classifier)
        return self.label or " + ".join(step for step in steps if step != "none")


class SearchSettings(BaseModel):
    """How candidates are scored, and how many."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    evaluations: Count = 2000
    tuner_evaluations: Count | None = None
    """Unset: 200, or 30 for `bayes`, but no more than `evaluations`."""
    inner_folds: FoldCount = 5
    holdout: bool = False
    """Score on the first inner fold alone."""
    cost: CostName = "balanced-error"
    cost_weight: Fraction = 0.9
    """The weight of false negatives, in the weighted cost."""
    size_penalty: Fraction = 0.01
    """The share of a subset's cost that is its fraction of the features."""
    subset_classifier: ClassifierName | None = None
    """Scores subsets in place of the arm's own classifier."""

    def for_arm(self, arm: Arm) -> "SearchSettings":
        """With the arm's own cost and weight, where it has them."""
        own = arm.model_dump(include={"cost", "cost_weight"}, exclude_none=True)
        return self.model_copy(update=own)

    def tuner_budget(self, tuner: str) -> int:
        return self.tuner_evaluations or min(30 if tuner == "bayes" else 200, self.evaluations)


def check_arm(arm: Arm, tensor_shape: tuple[int, ...] | None = None) -> None:
    """Refuse unknown names, unknown or invalid parameters, and steps that cannot go together."""
    SELECTORS.check(arm.selector, arm.selector_parameters)
    TUNERS.check(arm.tuner, arm.tuner_parameters)
    if arm.classifier != "bucket":
        configure(arm.classifier, arm.classifier_parameters)
    elif (arm.selector, arm.tuner) == ("none", "none"):
        CLASSIFIERS.check(arm.classifier, arm.classifier_parameters)
    else:
        raise InputError(
            "The bucket does its own selecting and tuning. Give it selector none and tuner none."
        )
    if arm.selector == "mpca" and tensor_shape is None:
        raise InputError("mpca needs tensors. Use images with the ct-tensor recipe.")
