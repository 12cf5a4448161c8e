"""Speed (make bench) and accuracy (make accuracy). Neither is part of the tests."""
