"""Scales, palettes and thermograms in the window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QDoubleSpinBox

from cadgui.imaging.thermal.palettes import palette_colours
from cadgui.workflows.phantoms import thermal_phantom, write_thermal_phantoms
from tests.gui.mouse import drag, press
from tests.readings import speckle, write_picture


def type_numbers(reader, *numbers):
    for field, value in zip(reader.form().findChildren(QDoubleSpinBox), numbers, strict=True):
        field.setValue(value)
    reader.confirm()


def test_the_ruler_sets_the_scale_and_the_sizes_follow(reader, tmp_path):
    reader.drop(write_picture(tmp_path / "scan.png", speckle()))
    press("R")
    drag(reader.pane, (10, 10), (30, 30))
    reader.wait()
    assert dict(reader.tab.measurements.pairs)["Area"] == "400 px"
    press("M")
    drag(reader.pane, (10, 5), (60, 5))
    press("Shift+M")
    type_numbers(reader, 25)
    assert reader.session.current.lesion.result.measurements.area == pytest.approx(100, rel=0.01)
    assert "ruler" in dict(reader.page.panel.image.facts.pairs)["Scale"]


def test_a_marked_colour_bar_and_its_range_give_degrees(reader, tmp_path):
    celsius = thermal_phantom(0, sick=False).pixels
    levels = ((celsius - 20) / 17 * 255).clip(0, 255)
    levels[:, :20] = np.linspace(255, 0, len(levels))[:, None]
    unknown_palette = palette_colours("rainbow")[:, [1, 2, 0]].round().astype(np.uint8)
    reader.drop(
        write_picture(tmp_path / "thermal.png", unknown_palette[levels.round().astype(int)])
    )
    assert reader.tab.title.text() == "False colour"
    reader.run("calibrate.bar")
    drag(reader.pane, (4, 0.2), (16, 239.8))
    type_numbers(reader, 37, 20)
    assert "cold to hot" in reader.message and reader.session.current.image.unit != "degC"
    reader.run("calibrate.bar")
    drag(reader.pane, (4, 0.2), (16, 239.8))
    type_numbers(reader, 20, 37)
    assert np.median(abs(reader.session.current.image.pixels - celsius)) < 0.1


def test_raw_counts_become_degrees(reader, tmp_path):
    counts = speckle().astype(np.uint16) + 7500
    reader.drop(write_picture(tmp_path / "counts.png", counts))
    reader.run("calibrate.counts")
    type_numbers(reader, 0.04, -273.15)
    assert reader.session.current.image.pixels == pytest.approx(0.04 * counts - 273.15)
    reader.run("forget.calibration")
    reader.wait()
    assert (reader.session.current.image.pixels == counts).all()


def test_breast_regions_are_adjusted_and_a_spot_is_mirrored(reader, tmp_path):
    reader.drop(write_thermal_phantoms(tmp_path / "thermal", 1))
    before = reader.session.current.lesion.result
    assert before.model_source == "breast-thermography" and "healthy" not in reader.tab.title.text()
    press("B")
    drag(reader.pane, (112, 130), (112, 200))
    reader.wait()
    [after] = reader.session.current.review.lesions
    assert (
        after.outline.kind == "breasts" and after.result.asymmetry.first != before.asymmetry.first
    )
    press("E")
    drag(reader.pane, (100, 120), (120, 140))
    reader.wait()
    assert reader.tab.title.text() == "Measured only" and reader.pane.scene.mirror
