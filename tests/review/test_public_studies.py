"""The images of public sets, grouped into studies by their names."""

import json

import pytest

from mammoview.exchange.outputs import write_png
from mammoview.model.errors import FileError
from mammoview.review.hanging import hangings
from mammoview.review.images import ImageCache, file_of
from mammoview.review.worklist import View, Worklist, scan
from mammoview.store.pseudonyms import patient_in_library
from tests.making import dicom, ramp, write_rows

HER = "0123456789abcdef"


def pictures(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_png(folder / name, ramp(240, 210, 255))


def worklist_of(*paths):
    worklist = Worklist()
    for item in scan(paths):
        if isinstance(item, View):
            worklist.add(item)
    return worklist


def studies(*paths):
    return [
        (patient_in_library(case.header), [view.header.position for view in case.views])
        for case in worklist_of(*paths).cases
    ]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["mdb002.png", "mdb003.png", "mdb004.png"], [("mias1", ["L MLO"]), ("mias3", ["R MLO", "L MLO"])]),
        (["mdb001lm.png", "mdb002rl.png"], [("mias1", ["L MLO", "R MLO"])]),
        (
            ["a/A_1459_1.LEFT_CC.LJPEG.png", "b/A_1459_1.RIGHT_MLO.png", "b/B_1459_1.LEFT_CC.png"],
            [("A_1459_1", ["L CC", "R MLO"]), ("B_1459_1", ["L CC"])],
        ),
        (
            [f"{part}_P_00001_LEFT_{view}/x/y/1-1.png" for part, view in (("Calc-Test", "CC"), ("Mass-Test", "MLO"))],
            [("P_00001", ["L CC", "L MLO"])],
        ),
        (
            [
                "BCDR-D01_dataset/patient_178/study_4/img_178_4_1_LCC.png",
                "BCDR-D01_dataset/patient_178/study_4/img_178_4_1_LO.png",
                "BCDR-D01_dataset/patient_178/study_5/img_178_5_1_RO.png",
                "BCDR-F03/patient_178/study_4/img_178_4_RCC.png",
            ],
            [("178@bcdr_d01", ["L CC", "L MLO"]), ("178@bcdr_d01", ["R MLO"]), ("178@bcdr_f03", ["R CC"])],
        ),
        (["a/img_1_1_LCC.png", "b/img_1_1_RCC.png"], [("1", ["L CC"]), ("1", ["R CC"])]),
        (
            ["P1_L_DM_CC.png", "P1_R_DM_MLO_2.png", "P11_L_DM_CC.png"],
            [("P1@cdd-cesm", ["L CC", "R MLO"]), ("P11@cdd-cesm", ["L CC"])],
        ),
    ],
)
def test_names_make_studies_under_the_importers_ids(tmp_path, names, expected):
    pictures(tmp_path, *names)
    assert studies(tmp_path) == expected


def test_inbreast_dicom_hangs_as_four_views_with_her_prior(tmp_path):
    dates = []
    for number, position in enumerate(("R_CC", "L_CC", "R_ML", "L_ML", "L_CC")):
        path = tmp_path / "AllDICOMs" / f"1000000{number}_{HER}_MG_{position}_ANON.dcm"
        dicom(path, ramp(), PatientID="", PatientName="", StudyInstanceUID=f"1.2.{number}")
        half_year = "201001" if number < 4 else "200902"
        dates.append({"File Name": path.name[:8], "Bi-Rads": 1, "Acquisition date": half_year})
    write_rows(tmp_path / "INbreast.csv", dates)
    worklist = worklist_of(tmp_path / "AllDICOMs")
    current, earlier = worklist.cases
    assert [slot.view.header.position for slot in hangings(current)[0].slots] == ["R CC", "L CC", "R MLO", "L MLO"]
    assert worklist.prior(current) is earlier
    assert len(current.former_keys) == 4
    decoded = ImageCache().load(current.views[2], 0).header
    assert patient_in_library(decoded) == HER
    assert decoded.position == "R MLO"


def test_a_subtracted_image_is_labelled_and_never_hung_as_routine(tmp_path):
    pictures(tmp_path, "Low energy/P1_L_DM_CC.png", "Low energy/P1_R_DM_CC.png", "Subtracted/P1_L_CM_CC.png")
    (case,) = worklist_of(tmp_path).cases
    assert [view.header.kind == "mammogram" for view in case.views] == [True, True, False]
    assert [slot.view.header.kind for slot in hangings(case)[0].slots] == ["mammogram", "mammogram"]


def test_tags_and_tables_that_name_other_patients_win(tmp_path):
    dicom(tmp_path / "mdb001.dcm", ramp(), PatientID="77")
    dicom(tmp_path / "mdb002.dcm", ramp(), PatientID="78")
    first, second = worklist_of(tmp_path).cases
    assert not first.header.patient_is_public
    assert second.header.patient == "78"
    pictures(tmp_path, "mdb003.png", "mdb004.png")
    write_rows(tmp_path / "t.csv", [{"id": n, "image": f"mdb00{n}.png", "patient": f"mine{n}"} for n in (3, 4)])
    assert [patient for patient, _ in studies(tmp_path / "t.csv")] == ["mine3", "mine4"]


def test_a_hospitals_file_that_takes_a_listed_name_is_refused(tmp_path):
    dicom(tmp_path / "mdb001.dcm", ramp(), PatientID="", PatientName="")
    (view,) = scan([tmp_path])
    dicom(tmp_path / "mdb001.dcm", ramp(), PatientID="77", PatientName="")
    with pytest.raises(FileError, match="replaced"):
        file_of(view)


def test_the_command_lists_studies_and_no_masks(tmp_path, command):
    pictures(tmp_path, "mdb001.png", "mdb001_mask.png", "mdb002.png", "mdb002-seg.png", "damask.png", "masks/a.png")
    (tmp_path / "mdb001.nrrd").write_text("NRRD0004")
    status, out, errors = command("worklist", tmp_path, "--json")
    other, study = json.loads(out)
    assert status == 0
    assert other["patient"] == "damask"
    assert study["patient"] == "mias1"
    assert study["images"] == [
        {"file": str(tmp_path / "mdb001.png"), "side": "R", "view": "MLO", "kind": "mammogram"},
        {"file": str(tmp_path / "mdb002.png"), "side": "L", "view": "MLO", "kind": "mammogram"},
    ]
    assert errors.count("left out") == 4

    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    status, out, errors = command("worklist", tmp_path)
    assert status == 1
    assert "mias1\n  R MLO" in out
    assert "cut.png" in errors
