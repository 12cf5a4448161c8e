"""Stores on shares, and on an old SQLite."""

import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from mammoview.model.errors import MammoviewError
from mammoview.store.annotations import AnnotationStore
from mammoview.store.database import uri_of
from mammoview.store.library import Library


def test_a_share_is_a_path_with_no_host(tmp_path):
    assert uri_of(PureWindowsPath(r"\\server\share\a #1.mvlib")) == "file:////server/share/a%20%231.mvlib?mode=rw"
    assert uri_of(PureWindowsPath(r"C:\a.mvlib")) == "file:///C:/a.mvlib?mode=rw"
    assert uri_of(PurePosixPath("/a?.mvlib")) == "file:///a%3F.mvlib?mode=rw"


def journal_mode(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA journal_mode").fetchone()[0]


def test_a_store_leaves_wal_once_its_folder_is_on_the_network(tmp_path, monkeypatch):
    mounts = [SimpleNamespace(mountpoint=tmp_path.anchor, fstype="ext4", opts="rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    store = AnnotationStore(tmp_path / "a.sqlite")
    store.write([], {("done", "a"): True})
    store.close()
    assert journal_mode(store.path) == "wal"

    mounts.append(SimpleNamespace(mountpoint=str(tmp_path.resolve()), fstype="nfs4", opts="rw"))
    assert store.facts() == {("done", "a"): True}
    store.close()
    assert journal_mode(store.path) == "delete"


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(MammoviewError, match=r"needs SQLite 3\.31 .* has 3\.22\.0"):
        Library(tmp_path / "a.mvlib", create=True)
