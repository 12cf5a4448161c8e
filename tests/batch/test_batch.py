import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from mammoview.batch import tables
from mammoview.batch.progress import Cancelled
from mammoview.batch.running import Batch
from mammoview.model.errors import MammoviewError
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
    assert ((tmp_path / "two.csv").read_text(), outcome.done, len(outcome.skipped)) == (expected, 59, 1)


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
    measured, original = [], tables.measure_record
    monkeypatch.setattr(
        tables, "measure_record", lambda record, *rest: measured.append(record.id) or original(record, *rest)
    )
    outcome = tables.measure_table(many, out, "box", batch=Batch(1))
    assert (out.read_text(), len(measured), len(outcome.skipped)) == (expected, 20, 1)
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
                subprocess.Popen([sys.executable, "-m", "dask", *arguments, *local], stderr=subprocess.DEVNULL)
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
        assert (workers[0].wait(5), (tmp_path / "dask.csv").read_text()) == (-signal.SIGKILL, expected)
    with pytest.raises(MammoviewError, match="no Dask scheduler"):
        tables.measure_table(many, tmp_path / "none.csv", batch=Batch(scheduler="not://an-address"))
