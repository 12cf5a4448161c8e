"""The memory that decoded images may take."""

from mammoview.imaging.files import ImageFile
from mammoview.review.images import ImageCache
from mammoview.review.worklist import View
from tests.making import dicom, ramp


def test_decoded_images_stay_within_their_budget(tmp_path):
    images = ImageCache()
    images.budget = 30_000
    views = [View(ImageFile(dicom(tmp_path / f"{n}.dcm", ramp() // (n + 1))).header) for n in range(8)]
    loaded = [images.load(view, 0) for view in views]
    assert [images.ready(view, 0) for view in views] == [None] * 5 + loaded[5:]
