"""An sshd on loopback, and a PATH whose ssh reaches nothing else."""

import contextlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from program import BIN
from recorder import running, wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def with_own_user(folder):
    """Run by root, sshd wants a user and a folder of its own. It gets them in mounts that only it sees."""
    if os.geteuid() != 0:
        return []
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("as root, this needs a mount namespace")
    (folder / "passwd").write_text(Path("/etc/passwd").read_text() + "sshd:x:65533:65534::/:/bin/false\n")
    script = (
        'mount --bind "$0" /etc/passwd && mount -t tmpfs none /var && mkdir -m 755 /var/empty && exec "$@"'
    )
    return ["unshare", "--mount", "sh", "-c", script, folder / "passwd"]


@contextlib.contextmanager
def ssh_server(folder):
    """Gives the variables under which any host's name leads to it."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"PidFile none\nStrictModes no\nPasswordAuthentication no\n"
        f"SetEnv PATH={BIN}:/usr/bin:/bin HOME={folder}\n"
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nBatchMode yes\n"
        f"UserKnownHostsFile {folder}/known_hosts\n"
    )
    (folder / "bin").mkdir()
    (folder / "bin/ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/config "$@"\n')
    (folder / "bin/ssh").chmod(0o755)
    with running(
        *with_own_user(folder), shutil.which("sshd"), "-D", "-e", "-f", folder / "sshd_config"
    ) as server:
        wait_until(lambda: is_listening(port) or server.poll() is not None)
        assert server.poll() is None
        yield os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
