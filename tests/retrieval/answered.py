"""A library of random features, and its answers to other patients. Do not change them."""

from mammoview.retrieval.search import Search
from tests.making import references

LIBRARY = references(900, signal=1.0)
OTHERS = references(1000, seed=1, signal=1.0)
SEARCH = Search(LIBRARY)
ANSWERS = [SEARCH.answer([OTHERS.query(row)]) for row in range(len(OTHERS))]
DECIDED_ROWS = [row for row, answer in enumerate(ANSWERS) if answer.decided]
SURE = OTHERS.query(max(DECIDED_ROWS, key=lambda row: ANSWERS[row].malignancy))
"""The query with the surest verdict of cancer."""
