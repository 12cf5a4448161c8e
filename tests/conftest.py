import gc
import os
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Each core has a process of tests already, and idle threads spin.
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pydicom
import pytest
from hypothesis import settings

from mammoview.batch.running import Batch
from mammoview.cli.main import main
from mammoview.exchange.archive.web import WebArchive
from mammoview.exchange.outputs import write_png
from mammoview.phantoms.slides import PATTERNS, make_slide
from mammoview.review.demo import make_demo
from tests import making, public_archive, servers
from tests.headless import Program

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """Every test of the window ends with a collection, which need not look at all that has been imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMMOVIEW_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def start():
    """Starts reviews that have no window, and closes them afterwards."""
    programs = []

    def start_program(*arguments, **options):
        programs.append(Program(*arguments, **options))
        return programs[-1]

    yield start_program
    for program in programs:
        program.close()


@pytest.fixture(scope="session")
def data():
    """The folder of public test data."""
    folder = Path(os.environ.get("MAMMOVIEW_DATA", "")).absolute()
    if not (folder / "cbis" / "lesions.csv").exists():
        pytest.skip("set MAMMOVIEW_DATA to the folder of public test data")
    return folder


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder of cases and its library. Do not change them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOVIEW_HOME", str(tmp_path_factory.mktemp("demo")))
        return make_demo(Batch(jobs=1))


@pytest.fixture
def library(demo, tmp_path):
    return Path(shutil.copy(demo[1], tmp_path / "copy.mvlib"))


@pytest.fixture(scope="session")
def phantom():
    """A left CC view with a circumscribed and a spiculated mass."""
    return making.phantom(1)


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """A lesion table of six masses on three phantoms, with every kind of prompt. Do not change it."""
    return making.lesion_table(tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Microscopy fields, as disease/subtype/slide. Do not change them."""
    root = tmp_path_factory.mktemp("slides")
    rng = np.random.default_rng(0)
    for disease, subtypes in PATTERNS.items():
        for subtype, pattern in list(subtypes.items())[:2]:
            for slide in "ABC":
                for number, picture in enumerate(make_slide(rng, pattern, 3)):
                    write_png(root / disease / subtype / slide / f"{number}.png", picture)
    return root


@pytest.fixture
def command(capsys):
    """Run a command, and return its exit status, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def pacs(tmp_path_factory):
    """An Orthanc that holds three two-view studies of patient P, and one each of six others."""
    folder = tmp_path_factory.mktemp("orthanc")
    one = making.phantom(1, pixel_mm=0.5)
    with servers.orthanc(folder) as url:
        archive = WebArchive(url, servers.USER, servers.PASSWORD)
        studies = [("P", f"202{year}0101") for year in (0, 2, 4)] + [(f"P{n}", "20210101") for n in range(6)]
        for number, (patient, date) in enumerate(studies):
            for view in ("CC", "MLO"):
                replace(one, view=view, pixels=one.pixels + 2 * number + len(view)).save(
                    folder / "x.dcm", patient, date
                )
                archive.store([pydicom.dcmread(folder / "x.dcm")])
        yield archive


@pytest.fixture(scope="session")
def published_cbis(tmp_path_factory):
    with servers.s3() as address:
        yield public_archive.Published(address, tmp_path_factory.mktemp("CBIS-DDSM"))


@pytest.fixture
def cbis_archive(published_cbis, monkeypatch):
    """A mirror of five generated masses on four films, which can be made to fail. Retries are quick."""
    monkeypatch.setattr("mammoview.exchange.public.published_tables.PAUSES", (0, 0))
    monkeypatch.setattr("mammoview.exchange.public.bucket.FIRST_PAUSE", timedelta(milliseconds=5))
    monkeypatch.setattr("mammoview.exchange.public.bucket.RETRY_FOR", timedelta(seconds=1))
    with public_archive.Mirror(published_cbis) as mirror:
        yield mirror
