"""What the tests' archives hold."""

import numpy as np
from pydicom import uid
from pydicom.dataset import FileMetaDataset

from tests.making import item, ramp


def image(patient="123/45", name="DOE^JANE", date="20240101", number=0, series=0, frames=1, syntax=None, **tags):
    study = uid.generate_uid(entropy_srcs=[patient, name, date])
    dataset = item(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=uid.DigitalMammographyXRayImageStorageForPresentation,
        StudyInstanceUID=study,
        SeriesInstanceUID=uid.generate_uid(entropy_srcs=[study, str(series)]),
        SOPInstanceUID=uid.generate_uid(entropy_srcs=[study, str(series), str(number)]),
        PatientID=patient,
        PatientName=name,
        StudyDate=date,
        Modality="MG",
        ImageLaterality="L",
        ViewPosition="CC",
    )
    pixels = ramp(64, 64, 4000) + np.uint16(number)
    if frames > 1:
        dataset.SOPClassUID = uid.BreastTomosynthesisImageStorage
        pixels = np.stack([pixels] * frames)
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
    dataset.update(tags)
    if syntax:
        dataset.compress(syntax, generate_instance_uid=False)
    return dataset
