"""Outside formats: tables, public data sets, DICOM objects and reports."""
