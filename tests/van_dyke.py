"""Van Dyke's reader study, the worked example of the R package MRMCaov.

Van Dyke CW, White RD, Obuchowski NA, Geisinger MA, Lorig RJ, Meziane MA (1993). Cine MRI in the diagnosis of thoracic
aortic dissection. 79th Radiological Society of North America Meetings, Chicago. The ratings are their five readers',
as the R package RJafroc gives them in VanDyke.lrc.
"""

import numpy as np

# For each reader and case, the rating from 1 to 5 in each of two conditions. The last 45 cases are positive.
_READERS = (
    """13 23 23 12 52 12 12 12 13 12 11 13 41 12 12 12 12 12 12 11 11 11 31 11 34 12 11 23 11 42
    12 11 14 13 12 33 11 22 13 21 12 12 22 33 33 11 31 11 13 33 33 11 11 13 14 11 12 24 22 11
    12 14 11 34 34 22 11 11 11 55 53 55 55 45 55 55 55 44 55 55 55 45 34 44 23 43 55 55 55 55
    55 55 55 13 55 45 43 55 45 55 55 34 54 55 55 15 13 55 55 55 45 45 55 11""",
    """23 32 22 22 22 22 22 22 23 32 22 22 52 22 22 21 32 22 22 22 21 22 22 22 43 22 22 22 22 32
    22 21 22 22 21 22 22 22 22 22 23 21 22 22 23 22 22 22 22 22 22 22 22 22 23 22 22 43 32 22
    22 32 22 22 22 22 21 22 22 55 33 55 55 55 55 55 45 22 55 55 55 43 44 24 22 24 55 54 55 55
    55 54 55 22 45 32 33 55 45 55 53 22 44 22 55 25 22 55 55 55 55 35 55 22""",
    """22 24 22 22 32 52 13 12 22 22 41 21 41 23 22 22 32 22 21 22 11 21 32 21 44 11 11 35 21 22
    11 11 22 21 22 42 12 21 12 42 12 21 11 13 22 21 21 21 22 23 33 21 11 13 22 12 11 22 23 12
    13 54 11 42 24 12 21 12 21 55 42 55 55 55 55 55 55 55 55 55 55 53 45 24 31 54 55 55 55 55
    55 55 55 22 55 23 23 55 55 55 54 23 55 55 55 25 23 54 55 55 55 55 55 21""",
    """12 12 11 11 11 11 33 11 12 11 11 11 11 12 12 11 11 11 12 11 21 11 11 11 23 12 11 12 11 22
    11 11 11 11 12 12 11 11 12 11 11 11 11 11 12 11 12 11 32 31 12 12 11 11 11 11 11 12 11 12
    11 11 11 33 12 13 12 11 11 55 54 55 55 55 55 55 55 54 55 55 55 54 55 55 15 55 55 55 55 55
    55 55 55 54 55 45 54 44 45 55 55 35 55 55 55 15 23 55 55 55 55 55 55 55""",
    """32 52 13 21 12 12 12 12 21 22 22 12 21 11 11 12 22 22 11 12 32 22 21 12 13 12 12 23 12 11
    22 11 12 22 32 12 21 21 12 11 12 31 31 33 22 11 12 12 23 13 12 11 12 12 12 12 11 32 42 12
    22 33 11 22 13 23 11 11 31 55 22 55 24 55 55 55 55 15 54 45 55 43 54 23 23 33 55 55 55 55
    55 55 45 12 45 41 33 23 22 15 53 12 55 14 55 15 13 53 55 55 35 55 55 23""",
)
RATINGS = np.array([[[float(pair[side]) for pair in text.split()] for text in _READERS] for side in (0, 1)])
TRUTH = np.arange(114) >= 69


def rows():
    """As a table of ratings, with the first condition as unaided."""
    return [
        {
            "reader": f"R{reader + 1}",
            "case": f"c{case + 1}",
            "condition": ("unaided", "aided")[condition],
            "truth": "malignant" if TRUTH[case] else "benign",
            "rating": int(RATINGS[condition, reader, case]),
        }
        for condition, reader, case in np.ndindex(RATINGS.shape)
    ]
