"""An exported image's tags read back as its source's header."""

from dataclasses import replace

import pytest

from mammoview.exchange.dicom.view_tags import add_spacing, add_view
from mammoview.imaging.files import ImageFile
from mammoview.imaging.modifiers import Modifier
from mammoview.model.spacing import Spacing
from tests.making import dicom, item, ramp


@pytest.mark.parametrize("modifier", Modifier)
@pytest.mark.parametrize("spacing", [Spacing(0.05, 0.06), Spacing.estimated(48, 64, aspect=1.5)])
def test_modifiers_and_pixel_sizes_read_back(tmp_path, modifier, spacing):
    plain = ImageFile(dicom(tmp_path / "a.dcm", ramp())).header
    header = replace(plain, view="MLO", modifiers=(modifier,), spacing=spacing)
    tags = item()
    add_view(tags, header)
    add_spacing(tags, header)
    copy = ImageFile(dicom(tmp_path / "b.dcm", ramp(), **{tag.keyword: tag.value for tag in tags})).header
    assert copy.view == "MLO"
    assert copy.modifiers == (modifier,)
    assert copy.spacing.known == spacing.known
    assert copy.spacing.xy == pytest.approx(spacing.xy)
