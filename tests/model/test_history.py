"""Undo and redo."""

from hypothesis import given
from hypothesis import strategies as st

from mammoview.model.history import History


@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.integers()), max_size=12))
def test_undo_and_redo_retrace_every_state(edits):
    state = dict.fromkeys("abc")

    def write(values):
        replaced = {key: state[key] for key in values}
        state.update(values)
        return replaced

    history = History(write)
    seen = [dict(state)]
    for key, value in edits:
        history.do("edit", {key: value})
        seen.append(dict(state))
    for expected in reversed(seen[:-1]):
        history.undo()
        assert state == expected
    for expected in seen[1:]:
        history.redo()
        assert state == expected
    assert history.redo() is None
