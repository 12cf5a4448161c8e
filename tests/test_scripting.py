"""The Python API, given what people really pass to it."""

import pytest

import mammoview


def test_plain_numbers_serve_for_spacings_boxes_and_contours(table, phantom, demo):
    image = mammoview.open_image(table.parent / "1.png", spacing=(0.25, 0.5))
    assert image.spacing.row_mm == 0.25
    assert image.spacing.column_mm == 0.5
    image = mammoview.open_image(table.parent / "1.png", spacing=0.25)
    box = phantom.masses[0][0].box
    contour = mammoview.outline(image, box)
    assert mammoview.outline(image, [box.x1, box.y1, box.x0, box.y0]) == contour
    lesion = mammoview.measure(image, contour.points)
    answer = mammoview.open_library(demo[1]).query(lesion, options=mammoview.Options(margin="ILL_DEFINED"))
    assert [one.margin for one in answer.neighbours] == ["indistinct"] * 15
    with pytest.raises(mammoview.MammoviewError, match="a prompt is"):
        mammoview.outline(image, (1, 2, 3))
