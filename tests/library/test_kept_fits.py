from dataclasses import replace

import pytest

from mammoview.library import kept_fits
from mammoview.library.searching import open_search
from mammoview.library.writer import LibraryWriter
from mammoview.retrieval import fits, pool
from mammoview.retrieval.search import Search
from mammoview.store.library import Library
from tests import making


@pytest.fixture
def fitted(library, monkeypatch):
    monkeypatch.setattr(kept_fits, "FEWEST_VOTERS", 1)
    before = library.read_bytes()
    kept_fits.keep_fits(library, open_search(library))
    assert library.read_bytes() == before
    return library


def answers_of(search):
    """For a patient of the library and a new one, with and without a size, in one view and in two."""
    known = search.library.query(3)
    new = replace(known, patients=("new",), image="new")
    unsized = replace(new, features=new.features.copy())
    unsized.features[making.COLUMN["area_mm2"]] = float("nan")
    return [search.answer([query] * views) for query in (known, new, unsized) for views in (1, 2)]


def test_kept_fits_give_the_same_answers_with_nothing_fitted_again(fitted, monkeypatch):
    fresh = answers_of(Search(Library(fitted).references()))
    monkeypatch.delattr(pool, "learn_evidence")
    monkeypatch.delattr(pool.ReferencePool, "answer_held_out")
    assert answers_of(open_search(fitted)) == fresh


@pytest.mark.parametrize("labels", [{"diagnosis": "normal"}, {"proof": "opinion"}, {"margin": "obscured"}])
def test_they_are_not_used_once_the_library_has_changed(fitted, labels):
    assert open_search(fitted).has_kept_fits
    LibraryWriter(Library(fitted), "me").relabel(Library(fitted).ids()[:2], **labels)
    assert not open_search(fitted).has_kept_fits


@pytest.mark.parametrize("kept_share", [0, 0.01, 0.9])
def test_a_damaged_file_is_made_again(fitted, kept_share):
    (file,) = fitted.parent.glob(".*.fits.npz")
    file.write_bytes(file.read_bytes()[: int(kept_share * file.stat().st_size)])
    search = open_search(fitted)
    assert not search.has_kept_fits
    kept_fits.keep_fits(fitted, search)
    assert open_search(fitted).has_kept_fits


def test_a_file_that_seems_encrypted_is_made_again_as_private_as_its_library(fitted):
    (file,) = fitted.parent.glob(".*.fits.npz")
    damaged = bytearray(file.read_bytes())
    damaged[damaged.rindex(b"PK\x01\x02") + 8] |= 1
    file.write_bytes(damaged)
    fitted.chmod(0o600)
    search = open_search(fitted)
    assert not search.has_kept_fits
    kept_fits.keep_fits(fitted, search)
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_version_is_raised_when_the_fits_change():
    arrays = fits.all_fits(Search(making.references(120)))
    fingerprint = [float(arrays[name].std()) for name in ("sized False score", "unsized True score")]
    assert {1: pytest.approx([0.31602, 0.31048], rel=1e-4)}[fits.VERSION] == fingerprint
