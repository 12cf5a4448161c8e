"""What the window calls an outline."""

from mammoview.model.findings import Outline
from mammoview.review.state import Review


def outline_name(review: Review, outline: Outline) -> str:
    """Such as "Lesion 2 · L CC". Where there is an author to name, the number stands alone: the list is narrow."""
    is_own = outline.author == review.reader
    parts = [f"Lesion {outline.number}" if is_own else str(outline.number)]
    if position := review.findings.image_of(outline).header.position:
        parts.append(position)
    if review.findings.is_in_prior(outline):
        parts.append("prior")
    if not is_own:
        parts.append(outline.author)
    return " · ".join(parts)
