"""Studies: film against FFDM, microscopy slides, and the evaluation of a library."""
