"""Making the Linux build's shared libraries smaller. It needs binutils, as PyInstaller does."""

import hashlib
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import lief


def libraries_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*.so*")) if path.is_file() and not path.is_symlink()]


def needed_by(library: Path) -> list[str]:
    listing = subprocess.check_output(["objdump", "-p", library], text=True)
    return re.findall(r"NEEDED\s+(\S+)", listing)


def strip(library: Path) -> None:
    """Takes out debug symbols. Some libraries that auditwheel has rewritten come out broken, and are left alone."""
    stripped = library.with_name(f"{library.name}.stripped")
    done = subprocess.run(["strip", "--strip-unneeded", "-o", stripped, library], capture_output=True)
    if not done.returncode and not done.stderr and _is_loadable(stripped):
        stripped.replace(library)
    stripped.unlink(missing_ok=True)


def _is_loadable(library: Path) -> bool:
    """The loader refuses a segment whose address and place in the file differ by other than whole pages."""
    listing = subprocess.check_output(["objdump", "-p", library], text=True)
    segments = re.findall(r"LOAD off\s+(\w+) vaddr (\w+) paddr \w+ align 2\*\*(\d+)", listing)
    return all((int(address, 16) - int(place, 16)) % 2 ** int(power) == 0 for place, address, power in segments)


class Relinking:
    """Changes which libraries one library is linked to, and writes it when the `with` ends."""

    def __init__(self, library: Path) -> None:
        self._path = library
        self._binary = lief.ELF.parse(library)

    def __enter__(self) -> "Relinking":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if not failure:
            self._binary.write(str(self._path))

    def drop(self, unused: Iterable[Path]) -> None:
        """Their functions become optional ("weak"), so the library loads without them. It must never call them."""
        for library in unused:
            for symbol in self._imported_from(library):
                symbol.binding = lief.ELF.Symbol.BINDING.WEAK
                symbol.symbol_version.as_global()
            self._binary.remove_version_requirement(library.name)
            self._binary.remove_library(library.name)

    def replace(self, old: Path, new: Path, prefix: str) -> None:
        """`new` has the functions of `old`, with `prefix` before their names."""
        offered = _exported_by(new)
        for symbol in self._imported_from(old):
            symbol.name = prefix + symbol.name
            if symbol.name not in offered:
                raise LookupError(f"{new.name} has no {symbol.name}")
        self._binary.get_library(old.name).name = new.name

    def _imported_from(self, library: Path) -> list[lief.ELF.Symbol]:
        offered = _exported_by(library)
        return [symbol for symbol in self._binary.imported_symbols if symbol.name in offered]


def _exported_by(library: Path) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", "--without-symbol-versions", library]
    return set(subprocess.check_output(command, text=True).split())


def remove_unneeded(folder: Path) -> None:
    """Removes what was collected only for something that has gone. Python and Qt load the rest by name."""
    libraries = libraries_in(folder)
    waiting = [path for path in libraries if not _is_only_linked_to(path.relative_to(folder))]
    kept = set(waiting)
    while waiting:
        names = needed_by(waiting.pop())
        reached = {path for path in libraries if path.name in names} - kept
        kept |= reached
        waiting += reached
    for path in set(libraries) - kept:
        path.unlink()
    for path in list(folder.rglob("*")):
        if path.is_symlink() and not path.exists():
            path.unlink()


def _is_only_linked_to(path: Path) -> bool:
    is_pythons = any(mark in path.name for mark in ("libpython", ".cpython-", ".abi3."))
    return path.name.startswith("lib") and not is_pythons and "plugins" not in path.parts


def link_twins(folder: Path) -> None:
    """Wheels that bring the same library share one copy."""
    first_of: dict[bytes, Path] = {}
    for path in libraries_in(folder):
        first = first_of.setdefault(hashlib.sha256(path.read_bytes()).digest(), path)
        if first != path and first.name == path.name:
            path.unlink()
            path.symlink_to(Path(*[".."] * len(path.parent.relative_to(folder).parts)) / first.relative_to(folder))
