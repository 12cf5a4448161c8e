"""The Python API, given what people really pass to it."""

import pytest

import mammoview


def test_plain_numbers_serve_for_spacings_boxes_and_contours(table, phantom, demo):
    image = mammoview.open_image(table.parent / "1.png", spacing=(0.25, 0.5))
    assert (image.spacing.row_mm, image.spacing.column_mm) == (0.25, 0.5)
    image, box = mammoview.open_image(table.parent / "1.png", spacing=0.25), phantom.masses[0][0].box
    contour = mammoview.outline(image, box)
    assert mammoview.outline(image, [box.x1, box.y1, box.x0, box.y0]) == contour
    lesion = mammoview.measure(image, contour.points)
    answer = mammoview.open_library(demo[1]).query(lesion, options=mammoview.Options(margin="ILL_DEFINED"))
    assert [one.margin for one in answer.neighbours] == ["indistinct"] * 15
    with pytest.raises(mammoview.MammoviewError, match="a prompt is"):
        mammoview.outline(image, (1, 2, 3))


@pytest.mark.parametrize(
    ("name", "out"), [("calcifications", "other.png"), ("calcifications", "a.mvlib"), ("render", "a.dcm")]
)
def test_an_output_never_replaces_a_file_of_another_kind(name, out, table, tmp_path, command):
    (tmp_path / out).write_text("precious")
    status, _, errors = command(name, table.parent / "1.png", "-o", tmp_path / out)
    assert (status, out in errors, (tmp_path / out).read_text()) == (1, True, "precious")
