"""The feature families. Each is `f(region, *, parameters...) -> {name: value}`."""

from cadgui.registry import Entry, Registry


def _family(summary: str, target: str) -> Entry:
    return Entry(summary, f"cadgui.features.families.{target}")


FAMILIES = Registry(
    "feature family",
    {
        "shape": _family("Size and form of the outline", "shape:shape"),
        "radial": _family("Form of the outline as seen from its centre", "shape:radial"),
        "intensity": _family("Statistics of the measured values", "intensity:intensity"),
        "smoothness": _family("Standard deviation and smoothness", "intensity:smoothness"),
        "histogram": _family("Statistics of the grey levels", "intensity:histogram"),
        "glcm": _family("Pairs of neighbouring grey levels", "texture:glcm"),
        "glrlm": _family("Straight runs of one grey level", "texture:glrlm"),
        "glszm": _family("Connected zones of one grey level", "texture:glszm"),
        "ngtdm": _family("Differences from the neighbourhood's mean", "texture:ngtdm"),
        "ngldm": _family("Neighbours of the same grey level", "texture:ngldm"),
        "sfta": _family("Fractal analysis of borders between grey bands", "fractal:sfta"),
        "ltp": _family("Histograms of local ternary patterns", "ltp:ltp"),
        "fractal": _family("Border and box-counting dimensions", "fractal:fractal"),
        "tensor": _family("Grey and local fractal dimension on a square grid", "fractal:tensor"),
        "ultrasound": _family("A breast mass in BI-RADS terms", "ultrasound:ultrasound"),
        "thermal": _family("Temperatures and asymmetry of the breasts", "thermal:thermal"),
    },
)
