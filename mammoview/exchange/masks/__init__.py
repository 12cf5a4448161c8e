"""Masks as people make them: pictures, DICOM, NRRD and NIfTI, and the lesions that they mark."""
