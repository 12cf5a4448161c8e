import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from mammoview.batch import tables
from mammoview.batch.progress import Cancelled
from mammoview.batch.running import Batch
from mammoview.library.importing import add_source
from mammoview.model.errors import MammoviewError
from mammoview.store.library import Library
from tests.headless import ring_row, small_cases
from tests.making import rows_of, write_rows


@pytest.fixture
def many(table, tmp_path):
    rows = [row | {"id": f"{row['id']}-{copy}"} for copy in range(10) for row in rows_of(table)]
    rows[7]["image"] = "gone.png"
    return write_rows(tmp_path / "many.csv", rows)


@pytest.fixture
def expected(many, tmp_path):
    tables.measure_table(many, tmp_path / "one.csv", "box", batch=Batch(jobs=1))
    return (tmp_path / "one.csv").read_text()


def test_two_processes_give_what_one_does(many, expected, tmp_path):
    outcome = tables.measure_table(many, tmp_path / "two.csv", "box", batch=Batch(jobs=2))
    assert (tmp_path / "two.csv").read_text() == expected
    assert outcome.done == 59
    assert len(outcome.skipped) == 1


def test_a_stopped_run_resumes_and_keeps_the_old_output_meanwhile(many, expected, tmp_path, monkeypatch):
    def stop(done, total):
        if done == 40:
            raise Cancelled

    (out := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(Cancelled):
        tables.measure_table(many, out, "box", batch=Batch(1, progress=stop))
    assert out.read_text() == "earlier"
    with (tmp_path / ".out.csv.resume").open("a") as journal:
        journal.write("half a li")
    measured = []
    original = tables.measure_record
    monkeypatch.setattr(
        tables, "measure_record", lambda record, *rest: measured.append(record.id) or original(record, *rest)
    )
    outcome = tables.measure_table(many, out, "box", batch=Batch(1))
    assert out.read_text() == expected
    assert len(measured) == 21  # The row that failed is tried again.
    assert len(outcome.skipped) == 1
    assert not (tmp_path / ".out.csv.resume").exists()


def test_a_dask_cluster_gives_the_same_though_a_worker_is_killed(many, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            local = [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
                "--scheduler-file",
                file,
            ]
            process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *arguments, *local],
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"MAMMOVIEW_HOME": str(tmp_path / "worker")},
                )
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path) for _ in range(2)]
        with distributed.Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address

        def kill_one(done, total):
            if done == 12:
                workers[0].kill()

        tables.measure_table(many, tmp_path / "dask.csv", "box", batch=Batch(scheduler=address, progress=kill_one))
        assert workers[0].wait(5) == -signal.SIGKILL
        assert (tmp_path / "dask.csv").read_text() == expected

        # The workers have another data folder, and so another key.
        tagged = write_rows(small_cases(tmp_path) / "tagged.csv", [ring_row("1", "A-CC.dcm")])
        add_source(tmp_path / "cluster.mvlib", tagged, batch=Batch(scheduler=address))
        add_source(tmp_path / "local.mvlib", tagged)
        assert list(Library(tmp_path / "cluster.mvlib")) == list(Library(tmp_path / "local.mvlib"))
    with pytest.raises(MammoviewError, match="no Dask scheduler"):
        tables.measure_table(many, tmp_path / "none.csv", batch=Batch(scheduler="not://an-address"))


def stop_after(count):
    def progress(done, total):
        if done == count:
            raise Cancelled

    return Batch(1, progress=progress)


def test_resuming_does_again_what_failed_is_gone_or_has_another_input(tmp_path):
    small_cases(tmp_path)
    names = ("failed", "deleted", "cut", "redrawn", "kept", "n", "n.partial", "last")
    rows = {name: ring_row(name, "A-CC.dcm") for name in names}
    table = write_rows(tmp_path / "t.csv", list(rows.values()))
    out = tmp_path / "masks"
    (out / "failed.png").mkdir(parents=True)
    with pytest.raises(Cancelled):
        tables.segment_table(table, out, batch=stop_after(7))

    (out / "failed.png").rmdir()
    (out / "deleted.png").unlink()
    (out / "cut.png").write_bytes(b"")
    write_rows(table, list((rows | {"redrawn": ring_row("redrawn", "A-CC.dcm", 12)}).values()))
    kept_file = (out / "kept.png").stat().st_ino
    assert tables.segment_table(table, out).done == len(names)
    masks = {path.stem: path.read_bytes() for path in out.iterdir()}
    assert {name for name in names if masks[name] != masks["kept"]} == {"redrawn"}
    assert (out / "kept.png").stat().st_ino == kept_file


@pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")
def test_workers_end_with_their_parent():
    script = """
import time
from mammoview.batch.running import Batch
for _ in Batch(jobs=2).run(time.sleep, [0] * 8 + [600] * 8, 16):
    print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()

    def is_running(process):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    for _ in range(300):
        _, children = psutil.wait_procs(children, 0.1)
        if not any(map(is_running, children)):
            break
    survivors = list(filter(is_running, children))
    for process in survivors:
        process.kill()
    assert survivors == []
