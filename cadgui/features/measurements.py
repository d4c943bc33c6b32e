"""The size and mean value of an outline, as a report gives them."""

from dataclasses import dataclass

from cadgui.arrays import Mask
from cadgui.features.families.shape import convex_hull, longest_chord
from cadgui.features.region import Region, measured_region
from cadgui.imaging.image import Image

_UNIT_SIGNS = {"degC": " °C", "grey": ""}
_SIZE_LIMITS = {"T1": "up to 20 mm", "T2": "over 20, up to 50 mm", "T3": "over 50 mm"}


@dataclass(frozen=True)
class Measurements:
    area: float
    longest_diameter: float
    length_unit: str
    """Either "mm", or "px" where the scale is unknown."""
    mean: float
    sd: float
    unit: str

    @property
    def size_category(self) -> str | None:
        """The breast tumour size class of the diameter as shown. A stage needs much more."""
        if self.length_unit != "mm":
            return None
        shown = round(self.longest_diameter, 1)
        return "T1" if shown <= 20 else "T2" if shown <= 50 else "T3"

    def in_words(self, breast_cancer: bool = False) -> list[tuple[str, str]]:
        """(label, text) pairs, with the T category only for a `breast_cancer`."""
        scaled = self.length_unit == "mm"
        sign = _UNIT_SIGNS.get(self.unit, f" {self.unit}")
        pairs = [
            ("Longest diameter", f"{self.longest_diameter:.1f} {self.length_unit}"),
            ("Area", f"{self.area:,.1f} mm²" if scaled else f"{self.area:,.0f} px"),
            ("Mean value", f"{self.mean:.1f} ± {self.sd:.1f}{sign}"),
        ]
        if breast_cancer and (category := self.size_category):
            text = f"{category} (breast: {_SIZE_LIMITS[category]}), not a stage"
            pairs.append(("Size category", text))
        return pairs


def measure(image: Image, mask: Mask) -> Measurements:
    """Of an outline on a one-frame image."""
    region, spacing = measured_region(image, mask), image.pixel_size
    outline = Region(image, mask).inside
    return Measurements(
        area=int(outline.sum()) * spacing[0] * spacing[1],
        longest_diameter=longest_chord(convex_hull(outline), spacing),
        length_unit="mm" if image.spacing_mm else "px",
        mean=float(region.values.mean()),
        sd=float(region.values.std()),
        unit=image.unit,
    )
