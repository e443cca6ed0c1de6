"""Installs each package on a bare system, which sees neither the checkout nor the tools that built it."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ROOT / "build/packages"
VERSION = re.search(r"project\(Tidemark VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
# A user's PyTorch. It has none of its folders on any search path.
TRAINER_ENVIRONMENT = Path(sys.prefix)
# The real libraries of glibc 2.28, and nothing else: no shell, no libstdc++, no fonts.
BARE_GLIBC = TRAINER_ENVIRONMENT / "x86_64-conda-linux-gnu/sysroot"


@dataclass
class System:
    root: Path  # becomes /
    home: Path  # the only folder that can be written; it has the same path inside
    prefix: Path  # where the package is, seen from outside

    def inside(self, path):
        return "/" / path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def run(self, *command, **variables):
        options = ["--die-with-parent", "--unshare-net", "--clearenv"]
        options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for entry in self.root.iterdir():
            if entry.name not in ("proc", "dev", "tmp", "root", "home"):
                link = entry.is_symlink()
                options += ["--symlink", os.readlink(entry)] if link else ["--ro-bind", entry]
                options.append(f"/{entry.name}")
        options += ["--ro-bind", TRAINER_ENVIRONMENT, TRAINER_ENVIRONMENT]
        options += ["--bind", self.home, self.home, "--chdir", self.home]
        path = f"{self.inside(self.prefix)}/bin:/usr/bin"
        for name, value in {"PATH": path, "HOME": self.home, "USER": "user", **variables}.items():
            options += ["--setenv", name, value]
        result = subprocess.run(
            [shutil.which("bwrap"), *options, *command], capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


def install_tarball(home):
    name = f"tidemark-{VERSION}-linux-x86_64"
    with tarfile.open(PACKAGES / f"{name}.tar.gz") as archive:
        archive.extractall(home / "any folder", filter="data")
    return System(BARE_GLIBC, home, home / "any folder" / name)


def install_conda(home):
    channels = ["--override-channels", "--channel", (PACKAGES / "conda").as_uri(), "--channel", "conda-forge"]
    tool = os.environ.get("CONDA_TOOL", "micromamba")
    subprocess.run([tool, "create", "--yes", "--prefix", home / "env", *channels, "tidemark"], check=True)
    return System(BARE_GLIBC, home, home / "env")


def install_deb(home):
    """A new Debian 12 that has only what the package depends on."""
    (package,) = PACKAGES.glob(f"tidemark_{VERSION}_*.deb")
    root, archive = home.parent / "debian", home.parent / "debian.tar"
    install = [
        f'--customize-hook=upload "{package}" /tidemark.deb',
        '--customize-hook=chroot "$1" apt-get install --yes --no-install-recommends /tidemark.deb',
    ]
    subprocess.run(["mmdebstrap", "--variant=apt", *install, "bookworm", archive], check=True)
    root.mkdir()
    subprocess.run(
        ["tar", "--extract", "--exclude=./dev/*", "--file", archive, "--directory", root], check=True
    )
    return System(root, home, root / "usr")
