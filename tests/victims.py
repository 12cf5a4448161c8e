"""Run by test_durability in a process of its own, which may fork, be killed and give up its rights."""

import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from mammoview.library.importing import Additions, add_entries, add_source
from mammoview.model.errors import FileError
from mammoview.model.lesion import Lesion
from mammoview.review.desk import Desk
from mammoview.store.library import Library
from tests.making import circle


def edit(folder, round_, entries, tell):
    desk = Desk(folder / "notes.db")
    for number in itertools.count():
        desk.put("add", Lesion(f"image{round_}", circle(9, count=400), id=f"{round_}-{number}"))
        assert not desk.problem
        tell(f"{round_}-{number}")


def add(folder, round_, entries, tell):
    library = Library(folder / f"{round_ // 8}.mvlib", create=True)
    for number in itertools.count():
        batch = [
            replace(entry, id=f"{round_}-{number}-{n}", image=f"{round_}-{number}-{n}")
            for n, entry in enumerate(entries)
        ]
        add_entries(library, (("", entry, "") for entry in batch), Additions())
        tell(" ".join(entry.id for entry in batch))


def kills(table, folder, count):
    folder, rng, finished = Path(folder), random.Random(0), [0, 0]
    add_source(folder / "source.mvlib", table)
    entries = list(Library(folder / "source.mvlib"))[:3]
    for round_ in range(int(count)):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            (edit, add)[round_ % 2](
                folder, round_, entries, lambda text, out=writing: os.write(out, f"{text}\n".encode())
            )
        os.close(writing)
        time.sleep(rng.uniform(0, 0.08))
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
        with os.fdopen(reading) as pipe:
            told = set(pipe.read().split())
        finished[round_ % 2] += len(told)
        if round_ % 2 == 0:
            desk = Desk(folder / "notes.db")
            with closing(desk.store):
                assert told <= {lesion.id for lesion in desk.lesions(f"image{round_}")} and not desk.problem
        elif told or (folder / f"{round_ // 8}.mvlib").exists():
            library = Library(folder / f"{round_ // 8}.mvlib")
            assert told <= set(library.entries(told)) and len(library.references().features) == len(library)
            with library.connection() as database:
                assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    print(round_ + 1, *finished)


def read_only(source):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        library = Library(shutil.copy(source, folder / "a.mvlib"))
        before = library.ids()
        folder.chmod(0o555)
        if root := os.geteuid() == 0:  # Permissions do not bind root.
            os.seteuid(65534)
        try:
            desk, lesion = Desk(folder / "notes.db", "a"), Lesion("image", circle(9))
            desk.put("add", lesion)
            print(desk.problem)
            try:
                library.write({before[0]: None})
            except FileError as error:
                print(error)
            assert desk.lesions("image") == [lesion] and library.ids() == before
        finally:
            if root:
                os.seteuid(0)
            folder.chmod(0o755)
        assert desk.save() and Desk(folder / "notes.db").lesions("image") == [lesion]


if __name__ == "__main__":
    {"kills": kills, "read_only": read_only}[sys.argv[1]](*sys.argv[2:])
