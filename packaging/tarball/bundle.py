"""Makes an installed tree need nothing but glibc: copies in its libraries, and their licences."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"])
PACKAGES = [json.loads(path.read_text()) for path in ENVIRONMENT.glob("conda-meta/*.json")]


def libraries_of(program: Path) -> list[Path]:
    listing = subprocess.check_output(
        ["ldd", program], text=True, env={**os.environ, "LD_LIBRARY_PATH": str(ENVIRONMENT / "lib")}
    )
    paths = map(Path, re.findall(r"=> (/.*) \(0x", listing))
    return [path for path in paths if path.is_relative_to(ENVIRONMENT)]


def search_only(binary: Path, folder: str) -> None:
    # RPATH, unlike RUNPATH, comes before LD_LIBRARY_PATH, which on a cluster often has an old libstdc++.
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", folder, binary], check=True)


def copy_licences(library: Path, folder: Path) -> None:
    name = str(library.resolve().relative_to(ENVIRONMENT))
    package = next(package for package in PACKAGES if name in package["files"])
    texts = [ENVIRONMENT / file for file in package["files"] if file.startswith("share/licenses/")]
    texts += filter(Path.is_file, Path(package["extracted_package_dir"]).glob("info/licenses/**/*"))
    if not texts:
        sys.exit(f"No licence was found for {library}.")
    if "GPL-3" in package["license"]:  # the LGPL and GCC's exception are additions to the GPL's text
        linker = next(package for package in PACKAGES if package["name"].startswith("ld_impl"))
        texts.append(Path(linker["extracted_package_dir"]) / "info/licenses/COPYING3")
    folder /= f"{package['name']}-{package['version']}"
    folder.mkdir(parents=True, exist_ok=True)
    for text in texts:
        shutil.copy(text, folder)


def bundle(library: Path, folder: Path, tree: Path) -> None:
    folder.mkdir(exist_ok=True)
    copy = Path(shutil.copy(library, folder))
    subprocess.run(["x86_64-conda-linux-gnu-strip", copy], check=True)
    search_only(copy, "$ORIGIN")
    copy_licences(library, tree / "share/doc/tidemark/licenses")


def main(tree: Path) -> None:
    program, private = tree / "bin/tidemark", tree / "lib/tidemark"
    # The program's libraries lie apart, so that the agent cannot bring them into a trainer.
    for library in libraries_of(program):
        bundle(library, private / "program", tree)
    search_only(program, "$ORIGIN/../lib/tidemark/program")
    bundle(ENVIRONMENT / "lib/libunwind.so.8", private, tree)
    search_only(private / "libtidemark_agent.so", "$ORIGIN")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
