"""The Python API, given what people really pass to it."""

import numpy as np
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


@pytest.mark.parametrize(
    "as_given",
    [
        np.asarray,
        np.float32,
        np.int64,
        lambda a: a.astype(">u2"),
        lambda a: a[None, None],
        lambda a: np.dstack([a] * 3),
    ],
)
def test_an_array_is_the_same_image_as_its_file(table, phantom, as_given):
    from_file = mammoview.open_image(table.parent / "1.png", spacing=0.25)
    from_array = mammoview.open_image(as_given(phantom.pixels), spacing=0.25)
    assert from_array.identity == from_file.identity
    assert np.array_equal(from_array.tissue.pyramid.pixels, from_file.tissue.pyramid.pixels)


def test_an_image_keeps_its_pixels_when_the_script_changes_its_own(phantom):
    pixels = phantom.pixels.copy()
    image = mammoview.open_image(pixels)
    pixels[:] = 0
    assert np.array_equal(image.pixels, phantom.pixels)


@pytest.mark.parametrize("as_given", [np.asarray, np.float32, np.int64, lambda mask: 255 * mask.astype(np.uint8)])
def test_a_mask_goes_to_a_contour_and_back(phantom, as_given):
    image = mammoview.open_image(phantom.pixels / phantom.pixels.max(), spacing=0.25)
    mask = mammoview.mask_of(image, phantom.masses[0][0])
    lesion = mammoview.measure(image, as_given(mask))
    assert np.array_equal(mammoview.mask_of(image, lesion.contour), mask)
    assert lesion.measures["area_mm2"] == pytest.approx(mask.sum() * 0.25**2, rel=0.01)


def test_a_mask_of_two_lesions_needs_a_label(phantom):
    image = mammoview.open_image(phantom.pixels, spacing=0.25)
    first, second = (mammoview.mask_of(image, contour) for contour, _ in phantom.masses)
    with pytest.raises(mammoview.MammoviewError, match="2 separate lesions"):
        mammoview.measure(image, first + 2 * second)
    chosen = mammoview.measure(image, first + 2 * second, label=2)
    assert chosen.contour.contains(phantom.masses[1][0].centroid)


def test_arrays_that_are_no_image_or_not_its_mask_are_refused(phantom):
    image = mammoview.open_image(phantom.pixels)
    with pytest.raises(mammoview.MammoviewError, match="give one slice"):
        mammoview.open_image(np.zeros((5, 64, 64)))
    with pytest.raises(mammoview.MammoviewError, match="but its image is"):
        mammoview.measure(image, np.ones(phantom.pixels.shape[::-1], bool))
    with pytest.raises(mammoview.MammoviewError, match="empty"):
        mammoview.measure(image, np.zeros(phantom.pixels.shape))
    with pytest.raises(mammoview.MammoviewError, match="open the image first"):
        mammoview.outline(phantom.pixels, (1, 2))
