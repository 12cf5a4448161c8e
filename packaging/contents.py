"""What the desktop build takes from its libraries, and what it leaves out. `benchmarks.desktop` tries the result."""

import json
from fnmatch import fnmatch
from pathlib import Path

CODECS = (
    *("shared", "shared_cython", "imcd", "png", "jpeg8", "ljpeg", "jpegsof3", "jpegls", "jpeg2k"),
    *("ccitt", "deflate", "jpegxl", "jpegxr", "lerc", "lzma", "webp", "zlib", "zstd"),  # Only inside TIFF.
)
"""The modules of imagecodecs, which loads them by name."""

UNUSED_MODULES = (
    *("dask", "distributed", "setuptools", "tkinter", "readline", "pygments"),
    *("PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtTest"),
    *("PIL._avif", "PIL._imagingft", "PIL._imagingtk", "scipy.io", "scipy.signal"),
    *("sklearn.cluster", "sklearn.datasets", "sklearn.ensemble", "sklearn.manifold", "sklearn.tree"),
)
"""Libraries name these, but never on a path that mammoview takes."""

_DOCUMENTS = ("-sr", "-presentation-state", "encapsulated-pdf")
_UNUSED_FILES = (
    *("*.pyx", "*.pxd", "*.pxi", "*.tp", "*.c", "*.cpp", "*.h", "*/meson.build", "*/tests/*"),
    "PySide6/*translations/*",
    # Qt needs only SVG, for icons, and JPEG, for a PDF's pictures.
    *(f"PySide6/*plugins/imageformats/*q{name}*" for name in ("gif", "icns", "ico", "tga", "tiff", "wbmp", "webp")),
    # The window uses no OpenGL, and runs on no bare framebuffer.
    *(f"PySide6/*plugins/{kind}/*" for kind in ("generic", "xcbglintegrations", "egldeviceintegrations")),
    *(f"PySide6/*plugins/platforms/*q{name}*" for name in ("eglfs", "linuxfb", "minimal", "vkkhr", "vnc")),
    "PySide6/*plugins/platformthemes/*gtk*",  # It would bring all of GTK. The desktop's portal gives its dialogs.
    *(f"matplotlib/mpl-data/{folder}/*" for folder in ("sample_data", "images", "fonts/afm", "fonts/pdfcorefonts")),
    *(f"matplotlib/mpl-data/fonts/ttf/{font}*" for font in ("STIX", "cm", "DejaVuSerif", "DejaVuSansMono")),
    *("pyqtgraph/icons/peegee/*", "sklearn/datasets/*", "pydicom/data/test_files/*", "pydicom/data/charset_files/*"),
    # Every Linux desktop has these, and its own copies suit its servers and its fonts.
    *(f"lib{name}.so*" for name in ("X11", "dbus-1", "glib-2.0", "gthread-2.0", "fontconfig", "freetype")),
)


def without_unused(entries: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Of PyInstaller's (name, source, kind). The source of a link is the name that it leads to."""

    def is_unused(name: str) -> bool:
        return any(fnmatch(Path(name).as_posix(), pattern) for pattern in _UNUSED_FILES)

    return [entry for entry in entries if not is_unused(entry[1] if entry[2] == "SYMLINK" else entry[0])]


def compact_dicom_standard(folder: Path) -> None:
    """highdicom's copy loses its indentation, and the insides of sequences that are in no image or document."""
    standard = folder / "highdicom" / "_standard"
    attributes_of = json.loads((standard / "module_attribute_map.json").read_bytes())
    used = set()
    for kind, modules in json.loads((standard / "iod_module_map.json").read_bytes()).items():
        keys = {module["key"] for module in modules}
        keywords = {one["keyword"] for key in keys for one in attributes_of.get(key, []) if not one["path"]}
        if "PixelData" in keywords or kind.endswith(_DOCUMENTS):
            used |= keys
    for key in attributes_of.keys() - used:
        attributes_of[key] = [one for one in attributes_of[key] if not one["path"]]
    (standard / "module_attribute_map.json").write_text(json.dumps(attributes_of, separators=(",", ":")))


def slim_linux_libraries(folder: Path) -> None:
    import elf

    # OpenCV's only wheels are linked to FFmpeg, for video, and to a third OpenBLAS beside NumPy's and SciPy's.
    bundled = folder / "opencv_python_headless.libs"
    (opencv,) = (folder / "cv2").glob("cv2*.so")
    (own_blas,) = bundled.glob("libopenblas*")
    (scipys_blas,) = (folder / "scipy.libs").glob("libscipy_openblas*")
    with elf.Relinking(opencv) as relinking:
        for name in ("avcodec", "avformat", "avutil", "swscale"):
            relinking.drop(bundled.glob(f"lib{name}-*"))
        relinking.replace(own_blas, scipys_blas, prefix="scipy_")

    elf.remove_unneeded(folder)
    for library in elf.libraries_in(folder):
        if library != opencv:  # It has no symbols to lose.
            elf.strip(library)
    elf.link_twins(folder)
