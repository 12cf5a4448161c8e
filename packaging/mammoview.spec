# The desktop build. See docs/installing.md.
import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

here = Path(SPECPATH)
root, icon = here.parent, Path(workpath, "mammoview.png")

sys.path.append(str(here))
import contents

os.environ["QT_QPA_PLATFORM"] = "offscreen"
from PySide6.QtGui import QGuiApplication, QIcon

application = QGuiApplication([])
QIcon(str(root / "resources" / "icon.svg")).pixmap(512).save(str(icon))

# PyInstaller follows neither setuptools' package-dir nor an editable install, so it is given the wheel's layout.
package = Path(workpath, "source", "mammoview")
shutil.rmtree(package, ignore_errors=True)
shutil.copytree(root / "mammoview", package)
shutil.copytree(root / "resources", package / "resources")
sources = [path.relative_to(package.parent).with_suffix("") for path in package.rglob("*.py")]

analysis = Analysis(
    [str(shutil.copy2(package / "__main__.py", package.parent / "launch.py"))],
    pathex=[str(package.parent)],
    # All of these are imported by name.
    hiddenimports=[
        *(".".join(source.parts).removesuffix(".__init__") for source in sources),
        *(f"imagecodecs._{codec}" for codec in contents.CODECS),
        *collect_submodules("pydicom.pixels"),
        *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")),
    ],
    datas=[
        *((str(path), "mammoview/resources") for path in (root / "resources").glob("[!_]*.*")),
        (str(root / "resources" / "icons"), "mammoview/resources/icons"),
        *collect_data_files("highdicom"),
        *copy_metadata("mammoview"),
    ],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    excludes=list(contents.UNUSED_MODULES),
)
archive = PYZ(analysis.pure)


def program(name, console):
    return EXE(archive, analysis.scripts, name=name, console=console, icon=str(icon), exclude_binaries=True)


programs = [program("mammoview", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("mammoview-window", console=False))
folder = COLLECT(*programs, contents.without_unused(analysis.binaries + analysis.datas), name="mammoview")
libraries = Path(folder.name, "_internal")
contents.compact_dicom_standard(libraries)

if sys.platform == "darwin":
    kinds = [
        {"CFBundleTypeName": name, "CFBundleTypeExtensions": [suffix], "CFBundleTypeRole": "Viewer"}
        for name, suffix in (("DICOM image", "dcm"), ("mammoview library", "mvlib"))
    ]
    BUNDLE(
        folder,
        name="mammoview.app",
        icon=str(icon),
        version=version("mammoview"),
        info_plist={"CFBundleDocumentTypes": kinds, "NSHighResolutionCapable": True},
    )
elif sys.platform == "linux":
    contents.slim_linux_libraries(libraries)
    for path in (*(here / "linux").iterdir(), root / "resources" / "icon.svg"):
        shutil.copy(path, folder.name)
