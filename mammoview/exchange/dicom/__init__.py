"""DICOM objects: de-identified images, segmentations and reports."""
