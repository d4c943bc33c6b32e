from cadgui.column_names import match_columns
from cadgui.data.cases import visit_of
from cadgui.study.audit.shortcuts import tells_of_acquisition


def test_the_three_spellings_of_wdbc_match():
    wanted = ["radius_mean", "concave points_se", "area_worst"]
    for present in (
        ["Radius Mean", "concave.points_se", "AreaWorst"],
        ["mean radius", "concave points error", "worst area"],
    ):
        assert match_columns(wanted, present[::-1]) == dict(zip(wanted, present, strict=True))


def test_an_exact_name_wins_and_a_doubtful_one_is_left_out():
    assert match_columns(["a_b"], ["A B", "a_b"]) == {"a_b": "a_b"}
    assert match_columns(["a_b"], ["A B", "a.b"]) == {}
    assert match_columns(["a_b", "b_a"], ["a_b"]) == {"a_b": "a_b"}


def test_numbers_and_signs_tell_columns_apart():
    wanted = ["d_1_2", "sigma_1_12", "CD4+", "angle_-45"]
    assert match_columns(wanted, ["d_2_1", "sigma_11_2", "CD4-", "angle_45"]) == {}


def test_a_visits_column_is_known_by_a_whole_word():
    visits = (
        "StudyDate STUDYDATE scandate exam_id ExamID Visit2 visits timepoint Time-Point datetime "
        "studyinstanceuid AccessionNumber examination dateofexam YEAR"
    )
    others = "candidate_id CandidateID validated example update examiner"
    assert list(visit_of(dict.fromkeys(f"{visits} {others}".split(), "1"), "")) == visits.split()


def test_a_measurement_whose_name_ends_in_date_is_no_date_of_acquisition():
    names = ["Left-Caudate", "exudate", "candidate", "scan_date", "STUDYDATE", "DateOfScan"]
    assert list(filter(tells_of_acquisition, names)) == names[3:]
