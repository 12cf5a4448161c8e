"""Finding things in an image: contours from a click or a box, and their correction."""
