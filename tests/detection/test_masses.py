"""The mass finder."""

from mammoview.detection.masses import find_masses, suggestions
from mammoview.imaging.polygons import overlap


def test_the_mass_finder_ranks_masses_first_and_avoids_known_ones(phantom):
    tissue = phantom.image().tissue
    masses = [contour for contour, _ in phantom.masses]
    marks = find_masses(tissue, 4)
    assert all(any(overlap(mass, mark.contour) > 0.7 for mark in marks[:2]) for mass in masses)
    assert [mark.mass_likeness for mark in marks] == sorted((mark.mass_likeness for mark in marks), reverse=True)
    assert suggestions(tissue)[:2] == marks[:2]
    assert all(mark.mass_likeness >= 0.5 for mark in suggestions(tissue))
    others = find_masses(tissue, 5, [mass.box for mass in masses])
    assert len(others) == 5
    assert not any(mass.contains(mark.click) for mass in masses for mark in others)
