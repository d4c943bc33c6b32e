import re
from contextlib import closing
from dataclasses import replace

import highdicom
import numpy as np
import pytest
from pydicom import dcmread, examples
from pydicom.sr.codedict import codes
from pypdf import PdfReader

from cadgui.errors import Cancelled, InputError
from cadgui.files import write_csv
from cadgui.imaging.dicom.instance import read_instance
from cadgui.imaging.roi import Roi
from cadgui.report.cases import codes as own_codes
from cadgui.report.cases.content import MODEL_HEADING, compose
from cadgui.report.cases.dicom_objects import dicom_objects, write_objects
from cadgui.report.cases.examination import cases_examined_with, open_examination
from cadgui.report.cases.pdf import write_report_pdf
from cadgui.report.cases.plain_text import as_text
from cadgui.report.cases.versions import issue, why_not_dicom
from cadgui.review.assessing import CandidateModels, assess
from cadgui.review.editing import with_mask
from cadgui.review.opening import open_case
from cadgui.review.pacs.records import StudyQuery
from cadgui.review.pacs.retrieval import retrieve
from cadgui.review.pacs.search import search
from cadgui.review.reading import CATEGORIES, DESCRIPTORS
from cadgui.review.records import Outline, Ruler, letter_code
from cadgui.review.workspace import Workspace
from cadgui.workflows.phantoms import ultrasound_phantom
from tests.archives import MockArchive, write_views
from tests.readings import speckle, square, take, write_picture, write_series
from tests.report.validation import assert_valid

PHANTOM = ultrasound_phantom(1, malignant=True)
PICTURES = {(1, 0): np.dstack([PHANTOM.pixels] * 3)}
IDENTIFIERS = ("Müller", "Jane", "4711", "A-77", "1970", "2024", "53 years", "female", "view0")


class Desk:
    def __init__(self, workspace, folder):
        self.workspace, self.folder = workspace, folder

    def add(self, *paths):
        return self.workspace.add(take(*paths)[0])

    def views(self, count=2, name="scans", **tags):
        return self.add(*write_views(self.folder / name, count, **tags))

    def read(self, case_id, outline=None, **parts):
        lesion_id = self.workspace.save_outline(case_id, outline) if outline else 0
        self.workspace.set_reading(case_id, lesion_id, **parts)

    def assess(self, case_id):
        review = self.workspace.review(case_id)
        content = open_case(review.case).content
        self.workspace.save_results([assess(review, content, CandidateModels(("demo",), "", True))])

    def report(self, case_id=1, identifiers=False, **options):
        workspace = self.workspace
        ids = cases_examined_with(workspace.review(case_id), workspace.cases.values())
        examination = open_examination(workspace.reviews(ids))
        return compose(examination, "Dr Åberg", "2027-01-02", identifiers, **options)

    def text(self, *arguments, **options):
        return as_text(self.report(*arguments, **options))

    def dicom(self):
        """The files of the SEGs, then the SR and the PDF, once dciodvfy has passed them."""
        report = self.report(identifiers=True)
        objects = dicom_objects(report, {}, issue(self.workspace, report, {}))
        *segs, sr = (files := sorted(write_objects(self.folder, objects).iterdir()))[1:]
        assert_valid(*files)
        return segs, highdicom.sr.srread(sr), dcmread(files[0])


@pytest.fixture
def desk(tmp_path):
    with closing(Workspace(tmp_path / "work.cadwork")) as workspace:
        yield Desk(workspace, tmp_path)


def box(x, width=50, height=30, name="Lesion 1"):
    return Outline(name, 0, Roi.rectangle((x, 10, x + width, 10 + height)))


def mass():
    return Outline("Lesion 1", 0, Roi.from_mask(PHANTOM.mask))


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            {"side": "right", "clock": 10, "distance_cm": 2.5, "shape": "oval", "category": "3"}
            | {"orientation": "not parallel", "margin": "indistinct", "posterior": "none"},
            "In the right breast at 10 o'clock, 2.5 cm from the nipple, there is an oval mass with "
            "an indistinct margin, a non-parallel orientation and no posterior features.",
        ),
        ({"shape": "round", "density": "high density"}, "There is a round, high-density mass."),
        ({"side": "left", "verdict": "benign"}, "In the left breast there is a lesion measuring 5"),
        ({"distance_cm": 0}, "At 0 cm from the nipple, there is an outlined region"),
        ({"verdict": "malignant"}, "mm. Suspicious for malignancy."),
        ({"verdict": "no lesion", "shape": "oval"}, "There is an oval outlined region."),
        ({"verdict": "no lesion"}, "Not a lesion.\n\nIMPRESSION\nNo lesion is seen."),
    ],
)
def test_a_finding_is_told_in_sentences(desk, parts, words):
    desk.read(*desk.views(1), box(10), **parts)
    assert words in desk.text()


@pytest.mark.parametrize(
    ("categories", "overall"),
    [("2 3", "3"), ("3 6", "6"), ("6 0", "0"), ("0 4A", "4A"), ("4C 4A", "4C"), ("5 4C", "5")],
)
def test_the_examination_takes_its_most_suspicious_category(desk, categories, overall):
    for case_id, code in zip(desk.views(), categories.split(), strict=True):
        desk.read(case_id, box(10), category=code)
    report = desk.report()
    assert [it.name for it in report.findings] == ["Lesion 1", "Lesion 2"]
    assert report.category == overall and f"category {overall}" in report.impression[0]
    management = dict(report.conclusion)["Management"]
    assert CATEGORIES[overall].management in management
    assert ("excision" in management) == ("6" in categories)


def test_a_lesion_without_a_category_is_not_hidden_behind_a_benign_one(desk):
    first, second = desk.views()
    desk.read(first, box(10), category="2")
    assert desk.report().impression[-1] == "No opinion has been given on image 2."
    desk.read(second, box(10), verdict="malignant")
    text = desk.text()
    assert "None, because Lesion 2 has no category" in text and "Routine" not in text


def test_an_image_that_was_only_measured_is_not_called_clear(desk):
    first, second = desk.views()
    desk.read(first, verdict="no lesion")
    desk.workspace.set_rulers(second, [Ruler(0, (0, 0), (30, 40))])
    assert desk.report().impression == ("No opinion has been given on image 2.",)


@pytest.mark.parametrize(
    ("other", "management"),
    [
        ({"category": "3"}, "Tissue diagnosis (Lesion 1). Follow-up in 6 months (Lesion 2)."),
        ({"category": "2"}, "Tissue diagnosis (Lesion 1)."),
        ({"verdict": "unsure"}, "Tissue diagnosis (Lesion 1)."),
    ],
)
def test_no_lesions_management_is_lost_behind_another(desk, other, management):
    for case_id, parts in zip(desk.views(), ({"category": "4C"}, other), strict=True):
        desk.read(case_id, box(10), **parts)
    assert dict(desk.report().conclusion)["Management"] == management


def test_a_long_examination_is_told_briefly_and_its_impression_first(desk):
    desk.read(desk.views(12)[2], box(10), category="2")
    assert desk.report().impression[-1].endswith("on images 1, 2 and 4 to 12.")
    assert [name for name, _ in desk.report().images] == ["Image 3"]
    assert desk.text().index("IMPRESSION") < desk.text().index("IMAGES")


def test_a_series_that_never_arrived_is_a_limitation_until_it_does(desk, tmp_path):
    files = [it for n in "ab" for it in write_views(tmp_path / n, 1, StudyInstanceUID="1.2.3")]
    with MockArchive(files) as mock:
        (study,) = search(mock.archive, StudyQuery("Jane")).studies

        def stop_after_one(_):
            if list(tmp_path.glob("in/*/*/*.dcm")):
                raise Cancelled

        desk.add(*retrieve(mock.archive, study, tmp_path / "in", stop_after_one).folders)
        desk.read(1, category="1")
        assert "1 of its series did not arrive" in desk.text()
        desk.add(*retrieve(mock.archive, study, tmp_path / "in").folders)
    assert len(desk.report().images) == 2 and not desk.report().limitations


def test_two_patients_with_one_study_uid_have_a_report_each(desk):
    for name in "AB":
        (case_id,) = desk.views(1, name, PatientID=name, StudyInstanceUID="1.2.3")
        desk.read(case_id, box(10), category="2")
        assert issue(desk.workspace, desk.report(case_id, True), {}).number == 1


def test_only_this_patient_and_this_examination_are_reported(desk):
    first, second = desk.views(StudyInstanceUID="1.2.3")
    (same_day,) = desk.views(1, "same day")
    others = desk.views(1, "other", PatientID="9", StudyInstanceUID="1.2.3")
    others += desk.views(1, "namesake", PatientName="Roe^Ann", StudyInstanceUID="1.2.3")
    for case_id in (first, second, same_day, *others):
        desk.read(case_id, box(10, 50 * case_id), notes=f"<{case_id}>")
    outlines = [desk.workspace.review(it).outlines[0] for it in (same_day, first)]
    desk.workspace.link(same_day, outlines[0], first, outlines[1])
    report = desk.report()
    assert [it.review.case.id for it in report.examination.images] == [first, second]
    assert not report.findings[0].lesion.other_views
    assert not re.search("<[45]>", as_text(report)) and "Left out: 1 image" in as_text(report)


def test_pictures_are_together_only_by_one_manifest(desk, tmp_path):
    for name in ("a", "b"):
        files = [write_picture(tmp_path / name / f"{n}.png", speckle(seed=n)) for n in range(5)]
        facts = zip(files, ["7", "7", "", "", "7"], "11112", strict=True)
        rows = ({"image": file, "patient": who, "Visit": when} for file, who, when in facts)
        write_csv(tmp_path / name / "m.csv", rows)
        desk.add(tmp_path / name / "m.csv")
    assert [len(desk.report(it).images) for it in (1, 3, 5, 7)] == [2, 1, 1, 2]
    assert "Only DICOM" in why_not_dicom(desk.report())


def test_a_side_that_contradicts_the_image_is_pointed_out(desk):
    desk.read(*desk.views(1, ImageLaterality="R"), box(10), category="3")
    assert (
        "mm, image labelled right): probably" in desk.text() and "right breast" not in desk.text()
    )
    desk.workspace.set_reading(1, 1, side="left")
    assert "recorded as left, but its image is labelled right" in desk.text()


def test_identifiers_appear_only_when_asked_for(desk, tmp_path, pdf_text):
    name, notes = "<b>x</b> второй", "=1+1 山田 " + "A long note. " * 800
    desk.read(desk.views()[0], replace(mass(), name=name), verdict="benign", notes=notes)
    desk.assess(1)
    for identifiers in (False, True):
        report = desk.report(identifiers=identifiers)
        write_report_pdf(path := tmp_path / "r.pdf", report, PICTURES)
        for text in (as_text(report), " ".join(pdf_text(path))):
            assert {word in text for word in IDENTIFIERS} == {identifiers}
            assert all(it in text for it in (name, "=1+1", "山田", "Dr Åberg", "2027-01-02"))
    pictures = [it.image for page in PdfReader(path).pages for it in page.images]
    assert np.array_equal(pictures, [PICTURES[1, 0]])


def test_the_model_is_set_apart_and_can_be_left_out(desk, tmp_path, pdf_text):
    first, second = desk.views()
    desk.read(first, mass(), verdict="benign", shape="oval")
    desk.assess(first)
    (lesion,) = (review := desk.workspace.review(first)).lesions
    terms = {"shape": "irregular", "margin": "spiculated"}
    suggesting = lesion.result.assessment.model_copy(update={"descriptors": terms})
    lesion = replace(lesion, result=replace(lesion.result, assessment=suggesting))
    desk.workspace.save_results([replace(review, lesions=(lesion,))])
    write_report_pdf(tmp_path / "r.pdf", desk.report(), {})
    for own, models in (desk.text().split(MODEL_HEADING.upper()), pdf_text(tmp_path / "r.pdf")):
        assert not re.search("model|risk|spiculated|irregular", own, re.I)
        assert "unconfirmed: margin spiculated." in models and "disagree" in models
    others = sum(item.push for item in lesion.assessment.evidence[8:])
    assert f"not shown add {others:+.2f} together" in " ".join(models.split())
    assert "model" not in desk.text(with_model=False).lower()

    desk.workspace.set("second_reader", True)
    assert "model" not in desk.text().lower() and "odel out" not in str(desk.dicom()[1])
    desk.read(second, verdict="no lesion")
    assert "risk of malignancy" in desk.text()
    (_, group) = desk.dicom()[1].content.get_image_measurement_groups()
    assert group.get_measurements()[0].value == 100 * lesion.assessment.probability


def test_a_table_row_is_reported(desk, tmp_path, pdf_text):
    write_csv(tmp_path / "t.csv", ({"id": f"S{n}", "a": n, "b": n * n} for n in range(9)))
    desk.read(desk.add(tmp_path / "t.csv")[0], verdict="typical")
    write_report_pdf(tmp_path / "r.pdf", desk.report(), {})
    assert "Read as typical" in (page := pdf_text(tmp_path / "r.pdf")[0]) and "S0" not in page


def test_a_changed_image_stops_the_report(desk, tmp_path):
    desk.views()
    (tmp_path / "scans" / "view1.dcm").unlink()
    with pytest.raises(InputError, match="needs view1"):
        desk.report()


def test_highdicom_reads_the_finding_and_its_three_dimensions(desk):
    first, second = desk.views(Modality="MG", PixelSpacing=[0.1, 0.1], PatientSex="U")
    finding = {"side": "left", "clock": 2, "distance_cm": 3, "margin": "spiculated"}
    oval = Outline("Läsion\\" + "良" * 40, 0, Roi.ellipse((10, 10, 110, 70)))
    desk.read(first, oval, category="5", notes="Two\nlines\tand a tab", **finding)
    link = desk.workspace.review(first).outlines[0].key
    desk.read(second, replace(oval, roi=Roi.ellipse((10, 10, 90, 50)), link=link))
    segs, sr, pdf = desk.dicom()
    group, other = sr.content.get_volumetric_roi_measurement_groups()
    values = {it.name.meaning: it.value for it in group.get_measurements()}
    sizes = [values[name] for name in ("Length", "Width", "Height")]
    assert sizes == pytest.approx([6, 4, 10], abs=0.2) and values["Distance from nipple"] == 3
    said = {it.name.meaning: it.value.value for it in group.get_qualitative_evaluations()}
    assert said == {"Margins": "129742005", "Assessment Category": "397145000"}
    (site,) = group.finding_sites
    assert (site.laterality, site.topographical_modifier.value) == (codes.SCT.Left, "129773009")
    for it, file in zip((group, other), segs, strict=True):
        seg = highdicom.seg.segread(file)
        assert it.referenced_segment.referenced_sop_instance_uid == seg.SOPInstanceUID
        assert seg.get_segment_description(1).tracking_uid == group.tracking_uid
    assert (pdf.PatientName, pdf.AccessionNumber) == (sr.PatientName, "A-77")


def test_a_volume_a_cine_and_an_image_without_a_lesion_are_valid_too(desk, tmp_path):
    mask = np.zeros((4, 48, 64), bool)
    mask[1:3, 10:20, 10:30] = True
    desk.read(*desk.add(write_series(tmp_path / "ct")), with_mask(square(), mask), verdict="benign")
    (group,) = desk.dicom()[1].content.get_volumetric_roi_measurement_groups()
    values = {it.name.meaning: it.value for it in group.get_measurements()}
    assert values["Volume"] == 400 * 0.5 * 0.5 * 2
    assert values["Attenuation Coefficient"] == pytest.approx(155, abs=1)

    for name, outline, verdict in [
        ("ybr_color", square(frame=7), "benign"),
        ("ct", None, "no lesion"),
    ]:
        with closing(Workspace(tmp_path / f"{name}.cadwork")) as workspace:
            other = Desk(workspace, tmp_path)
            other.read(*other.add(examples.get_path(name)), outline, verdict=verdict)
            assert len(other.dicom()[0]) == bool(outline)


def test_an_image_of_a_retired_class_is_referred_to_as_such(desk):
    retired = "1.2.840.10008.5.1.4.1.1.6"
    desk.read(*desk.views(1, SOPClassUID=retired), box(10), category="2")
    assert retired in {it[3] for it in desk.dicom()[1].get_evidence()}


def test_rulers_are_reported_and_unjudged_outlines_take_one_line(desk):
    (case_id,) = desk.views(1)
    for place in range(3):
        desk.read(case_id, box(60 * place, name=f"Organ {place}"))
    desk.workspace.set_rulers(case_id, [Ruler(0, (0, 0), (30, 40))])
    assert desk.report().impression == ("No opinion has been given on Organ 0, Organ 1, Organ 2.",)
    assert "distances measured: 5.0 mm" in desk.text()


def test_every_public_code_is_in_the_standards_dictionary():
    known = {it for cid in (6004, 6006, 6008, 6152, 6154, 6155) for it in _context_group(cid)}
    terms = {term for it in DESCRIPTORS.values() for terms in it.terms.values() for term in terms}
    private = {term for term in terms if own_codes.term_code(term) not in known}
    assert private == {"not circumscribed", "heterogeneous"}
    assert own_codes.DESCRIPTOR_CODES.keys() == DESCRIPTORS.keys()
    assert own_codes.term_code("heterogeneous").scheme_designator.startswith("99")


def _context_group(number):
    return getattr(codes, f"cid{number}").concepts.values()


@pytest.mark.parametrize(
    ("tags", "age"),
    [
        ({}, "53 years"),
        ({"StudyDate": "20240305"}, "54 years"),
        ({"PatientAge": "001M"}, "1 month"),
        ({"PatientAge": "000Y", "PatientBirthDate": ""}, ""),
    ],
)
def test_the_age_is_that_at_the_examination(tmp_path, tags, age):
    assert read_instance(*write_views(tmp_path, 1, **tags)).header.age == age


def test_an_alias_has_no_number_and_never_changes(desk, tmp_path):
    files = [write_picture(tmp_path / f"case00{n}.png", speckle(seed=n)) for n in range(3)]
    first, *others = desk.add(*files)
    aliases = [desk.workspace.cases[it].alias for it in others]
    desk.workspace.remove([first])
    assert [desk.workspace.cases[it].alias for it in desk.add(*files)[1:]] == aliases
    assert all(re.fullmatch("anon-[A-Z]{5}", alias) for alias in aliases)
    assert len(set(map(letter_code, range(50_000)))) == 50_000
