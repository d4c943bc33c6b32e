"""A parameter file's contents, under its own names. What cadgui cannot follow is refused."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from cadgui.errors import InputError
from cadgui.features.filters import WaveletName
from cadgui.features.pyradiomics.names import CLASSES, ON_REQUEST

SUFFIXES = (".yaml", ".yml", ".json")
ImageType = Literal[
    "Original", "LoG", "Wavelet", "Square", "SquareRoot", "Logarithm", "Exponential", "Gradient"
]
_Positive = Annotated[float, Field(gt=0)]
_INTERPOLATORS = {1: "sitkNearestNeighbor", 2: "sitkLinear"}
_WANTED = {"tuple_type": "Give a list in square brackets"} | dict.fromkeys(
    ("dict_type", "model_type"), "Give indented lines, each a name, a colon and a space"
)


class ExtractorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    label: int = Field(default=1, gt=0)
    minimumROIDimensions: int = Field(default=2, ge=1, le=3)
    minimumROISize: int | None = Field(default=None, gt=0)
    normalize: bool = False
    normalizeScale: _Positive = 1
    removeOutliers: _Positive | None = None
    resampledPixelSpacing: tuple[Annotated[float, Field(ge=0)], ...] | None = Field(
        default=None, min_length=2, max_length=3
    )
    interpolator: Literal["sitkNearestNeighbor", "sitkLinear", "sitkBSpline"] | None = "sitkBSpline"
    padDistance: int = Field(default=5, ge=0)
    preCrop: bool = False
    resegmentRange: tuple[float, ...] | None = Field(default=None, min_length=1, max_length=2)
    resegmentMode: Literal["absolute", "relative", "sigma"] = "absolute"
    resegmentShape: bool = False

    sigma: tuple[Annotated[int | float, Field(gt=0, le=100)], ...] = ()
    """Whole numbers stay whole, because they are spelt so in the columns' names."""
    wavelet: WaveletName = "coif1"
    start_level: int = Field(default=0, ge=0, le=8)
    level: int = Field(default=1, ge=1, le=8)
    gradientUseSpacing: bool = True

    binWidth: _Positive = 25
    binCount: int | None = Field(default=None, gt=0)
    voxelArrayShift: float = 0
    force2D: bool = False
    force2Ddimension: int = Field(default=0, ge=0, le=2)

    # Only their defaults are followed.
    distances: tuple[Literal[1]] = (1,)
    symmetricalGLCM: Literal[True] = True
    weightingNorm: None = None
    gldm_a: Literal[0] = 0
    label_channel: Literal[0] = 0

    # These change no feature: the loader puts every mask on its image's grid.
    additionalInfo: bool = True
    correctMask: bool = False
    geometryTolerance: float | None = None

    @field_validator("interpolator", mode="before")
    @classmethod
    def _by_number(cls, given: Any) -> Any:
        return _INTERPOLATORS.get(given, given) if isinstance(given, int) else given


class ParameterFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    setting: ExtractorSettings = ExtractorSettings()
    imageType: dict[ImageType, dict[str, Any]] = {}
    """Each with the settings in which it differs."""
    featureClass: dict[str, tuple[str, ...] | None] = {}

    @model_validator(mode="before")
    @classmethod
    def _without_empty_parts(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("it must have setting, imageType or featureClass at its top")
        given = {key: value for key, value in given.items() if value is not None}
        if isinstance(types := given.get("imageType"), dict):
            given["imageType"] = {name: own or {} for name, own in types.items()}
        return given

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, features in self.featureClass.items():
            if name not in CLASSES:
                raise ValueError(f"the featureClass {name} is not one of {', '.join(CLASSES)}")
            if unknown := [each for each in features or () if each not in CLASSES[name]]:
                raise ValueError(f"pyradiomics 3.0.1 gives no {name} feature called {unknown[0]}")
        if any(name == "LoG" and not own.sigma for name, own in self.image_types.items()):
            raise ValueError("the imageType LoG needs a sigma, such as sigma: [1.0, 3.0]")
        return self

    def unprepared(self) -> Self:
        """A file with the same columns, which measures any region as it is."""
        preparation = ("resampledPixelSpacing", "resegmentRange", "minimumROISize")
        changes = dict.fromkeys(preparation) | {"minimumROIDimensions": 1, "normalize": False}
        return self.model_copy(update={"setting": self.setting.model_copy(update=changes)})

    @property
    def image_types(self) -> dict[str, ExtractorSettings]:
        return {
            name: ExtractorSettings(**dict(self.setting) | own) if own else self.setting
            for name, own in (self.imageType or {"Original": {}}).items()
        }

    @property
    def features(self) -> dict[str, list[str]]:
        """By class, in the order of the columns."""
        return {
            name: list(chosen or (each for each in CLASSES[name] if each not in ON_REQUEST))
            for name, chosen in (self.featureClass or dict.fromkeys(CLASSES)).items()
        }


def read_parameters(path: Path) -> ParameterFile:
    import yaml

    class Loader(yaml.SafeLoader):
        """PyYAML keeps only the last of a repeated key, where pyradiomics refuses the file."""

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            keys = [key.value for key, _ in node.value]
            if twice := [key for key in keys if keys.count(key) > 1]:
                raise InputError(f"{path.name}: {twice[0]} is given twice. Keep one.")
            return super().construct_mapping(node, deep)

    try:
        return ParameterFile.model_validate(yaml.load(path.read_bytes(), Loader))
    except (OSError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path.name} cannot be read as YAML: {cause}") from error
    except ValidationError as error:
        first = error.errors()[0]
        keys = [str(key) for key in first["loc"] if isinstance(key, str) and "[" not in key]
        name = ".".join(keys)
        if first["type"] == "extra_forbidden" or "[key]" in first["loc"]:
            problem = f"cadgui does not support {name}. Correct it or remove it"
        elif first["type"] == "value_error":
            problem = ": ".join([name] * bool(name) + [str(first["ctx"]["error"])])
        else:
            wanted = _WANTED.get(first["type"]) or first["msg"]
            wanted = wanted.replace("Input should be", "It can be").replace("Tuple", "The list")
            problem = f"cadgui does not support {name}: {first['input']!r}. {wanted}"
        raise InputError(f"{path.name}: {problem}.") from error
