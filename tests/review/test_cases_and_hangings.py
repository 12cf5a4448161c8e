"""How files become cases and hangings."""

from pathlib import Path

from pydicom import uid

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import write_png
from mammoview.phantoms.cases import POSITIONS
from mammoview.review.hanging import hangings
from mammoview.review.worklist import Worklist, scan
from tests.making import dicom, item, ramp


def worklist_of(*paths):
    worklist = Worklist()
    for found in scan(paths):
        if isinstance(found, Skipped):
            worklist.skipped.append(found)
        else:
            worklist.add(found)
    return worklist


def study(folder, patient, date, **tags):
    for number, (side, view) in enumerate(POSITIONS[::-1]):
        position = {"ImageLaterality": side, "ViewPosition": view, "StudyInstanceUID": f"1.{date}", "StudyDate": date}
        dicom(folder / f"{patient}{date}{len(tags)}-{number}", ramp(), PatientID=patient, **position, **tags)


def test_hangings_step_through_the_case_and_its_prior(tmp_path):
    study(tmp_path, "A", "20240101")
    study(tmp_path, "A", "20200101")
    study(tmp_path, "A", "20220101")
    worklist = worklist_of(tmp_path)
    case = worklist.cases[2]
    steps = hangings(case, worklist.prior(case))
    assert [slot.view.header.position for slot in steps[0].slots] == ["R CC", "L CC", "R MLO", "L MLO"]
    assert [step.family for step in steps] == ["four", "cc", "mlo", "breast", "breast", *["prior"] * 4, *["single"] * 4]
    assert {slot.view.header.date for step in steps for slot in step.slots if slot.is_prior} == {"20220101"}
    assert worklist.prior(worklist.cases[0]) is None


def test_two_patients_never_hang_together(tmp_path):
    study(tmp_path, "A", "20240101")
    study(tmp_path, "B", "20240101")
    study(tmp_path, "A", "20240101", PatientName="Same^Id")
    study(tmp_path, "ANONYMOUS", "20230101")
    study(tmp_path, "ANONYMOUS", "20210101")
    worklist = worklist_of(tmp_path)
    assert [len(case.views) for case in worklist.cases] == [4] * 5
    assert not any(map(worklist.prior, worklist.cases))


def test_other_files_are_skipped_with_the_reason_and_a_dicomdir_opens_its_folder(tmp_path):
    dicom(tmp_path / "images" / "IM1", ramp())
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.2")
    report.save_as(tmp_path / "report.dcm", implicit_vr=True, enforce_file_format=True)
    write_png(tmp_path / "thumb.png", ramp(top=255))
    (tmp_path / "notes.txt").write_text("hello")
    worklist = worklist_of(tmp_path / "DICOMDIR")
    causes = {Path(one.where).name: one.cause for one in worklist.skipped}
    assert len(worklist.cases) == 1
    assert "Basic Text SR" in causes["report.dcm"]
    assert causes["thumb.png"] == "a thumbnail"
    assert "not a DICOM" in causes["notes.txt"]
