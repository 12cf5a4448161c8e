"""Run by test_durability in a process of its own, which may fork, be killed and give up its rights."""

import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from mammoview.library.additions import Additions
from mammoview.library.combining import Combiner, Incoming
from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.model.errors import FileError
from mammoview.model.findings import Outline
from mammoview.store.annotations import AnnotationStore
from mammoview.store.library import Library
from mammoview.store.record_fields import new_outline_values
from tests.headless import Program, stored_outlines
from tests.making import circle

ROUNDS_A_LIBRARY = 8


def draw(program, key, image):
    outline = Outline(key, f"finding/{key}", image, circle(9, count=400), reader="a", author="a")
    program.review.annotations.set(new_outline_values(outline, time.time()), "a")
    program.settle()


def keep_drawing(folder, turn, entries, tell):
    program = Program("a", folder / "annotations.sqlite")
    for number in itertools.count():
        draw(program, f"{turn}-{number}", f"image{turn}")
        assert not program.review.annotations.problem
        tell(f"{turn}-{number}")


def keep_importing(folder, turn, entries, tell):
    writer = LibraryWriter(Library(folder / f"{turn // ROUNDS_A_LIBRARY}.mvlib", create=True), "a")
    for number in itertools.count():
        keys = [f"{turn}-{number}-{index}" for index in range(len(entries))]
        incoming = [Incoming("", replace(entry, id=key, image=key)) for key, entry in zip(keys, entries)]
        writer.take_in("Import", incoming, Combiner(Additions(), is_merge=False, take_incoming=False))
        tell(" ".join(keys))


def killed_after(steps, seconds, work, *arguments):
    """The ids that the work had said were stored. The seconds run from the end of its first steps."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        work(*arguments, lambda text: os.write(writing, f"{text}\n".encode()))
    os.close(writing)
    with os.fdopen(reading) as pipe:
        told = "".join(pipe.readline() for _ in range(steps))
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
        return set((told + pipe.read()).split())


def kills(table, folder, count):
    folder = Path(folder)
    rng = random.Random(0)
    add_source(folder / "source.mvlib", table)
    entries = list(Library(folder / "source.mvlib"))[:3]
    edit_count = 0
    lesion_count = 0
    for turn in range(0, int(count), 2):
        steps = turn % 8  # So that some work is finished, however slow the machine is.
        told = killed_after(steps, rng.uniform(0, 0.05), keep_drawing, folder, turn, entries)
        edit_count += len(told)
        store = AnnotationStore(folder / "annotations.sqlite")
        assert told <= {edit.record for edit in store.edits_on([f"image{turn}"]) if edit.field == "contour"}
        store.close()

        told = killed_after(steps, rng.uniform(0, 0.05), keep_importing, folder, turn, entries)
        lesion_count += len(told)
        path = folder / f"{turn // ROUNDS_A_LIBRARY}.mvlib"
        if told or path.exists():
            library = Library(path)
            assert told <= set(library.entries(told))
            assert len(library.references().features) == len(library)
            with library.connection() as database:
                assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    print(turn + 2, edit_count, lesion_count)


def read_only(source):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        library = Library(shutil.copy(source, folder / "a.mvlib"))
        before = library.ids()
        program = Program("a", folder / "annotations.sqlite")
        folder.chmod(0o555)
        is_root = os.geteuid() == 0
        if is_root:  # Permissions do not bind root.
            os.seteuid(65534)
        try:
            draw(program, "one", "image")
            print(program.review.annotations.problem)
            try:
                LibraryWriter(library, "a").remove(before[:1])
            except FileError as error:
                print(error)
            assert library.ids() == before
        finally:
            if is_root:
                os.seteuid(0)
            folder.chmod(0o755)
        program.close()
        assert [outline.id for outline in stored_outlines(folder / "annotations.sqlite")] == ["one"]


if __name__ == "__main__":
    {"kills": kills, "read_only": read_only}[sys.argv[1]](*sys.argv[2:])
