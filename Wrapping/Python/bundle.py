"""Makes a Linux wheel self-contained: python bundle.py PACKAGE BUILT_EXTENSION BUILT_PROGRAM

auditwheel can't do it: it never bundles the C++ library, and conda's compiler needs a newer one than most systems have.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|util|resolv))\.so")
STB_WEAK, STB_GNU_UNIQUE = 2, 10


def libraries_of(binary: Path) -> dict[str, Path]:
    listing = subprocess.run(["ldd", binary], check=True, capture_output=True, text=True).stdout
    if "not found" in listing:
        raise SystemExit(f"{binary} lacks a library:\n{listing}")
    found = re.findall(r"^\s*([^\s/]+) => (.+) \(0x", listing, re.MULTILINE)
    return {name: Path(path) for name, path in found if not GLIBC.match(name)}


def private_name(name: str) -> str:
    """Keeps the loader from taking another package's library of the same name for ours, or ours for theirs."""
    return name.replace(".so", "-stackseg.so", 1)


def weaken_unique_symbols(binary: Path) -> None:
    """The loader shares "unique" symbols across a process, which would entangle two ITKs or two C++ libraries."""
    content = bytearray(binary.read_bytes())
    with binary.open("rb") as file:
        elf = ELFFile(file)
        table = next(elf.iter_sections("SHT_DYNSYM"))
        first_info = table["sh_offset"] + (4 if elf.elfclass == 64 else 12)
        for info in range(first_info, table["sh_offset"] + table["sh_size"], table["sh_entsize"]):
            if content[info] >> 4 == STB_GNU_UNIQUE:
                content[info] = STB_WEAK << 4 | content[info] & 15
    binary.write_bytes(content)


def main() -> None:
    package, extension, program = map(Path, sys.argv[1:])
    libraries = libraries_of(extension) | libraries_of(program)
    renaming = [word for name in libraries for word in ("--replace-needed", name, private_name(name))]

    def relink(binary: Path, folder: str) -> None:
        subprocess.run(["strip", "--strip-unneeded", binary], check=True)
        weaken_unique_symbols(binary)
        subprocess.run(["patchelf", *renaming, binary], check=True)
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", folder, binary], check=True)

    (package / "lib").mkdir(exist_ok=True)
    for name, path in libraries.items():
        copy = Path(shutil.copyfile(path, package / "lib" / private_name(name)))
        relink(copy, "$ORIGIN")
        subprocess.run(["patchelf", "--set-soname", copy.name, copy], check=True)
    relink(package / extension.name, "$ORIGIN/lib")
    relink(package / "bin" / program.name, "$ORIGIN/../lib")


if __name__ == "__main__":
    main()
