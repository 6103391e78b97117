import json
import subprocess
import time

import pytest

from tests.support import lab


class Site:
    """One real host under many names, so that one run tries many set-ups."""

    def __init__(self, project, host):
        self.project, self.host = project, host
        self.ssh = project.home / ".ssh"

    def roster(self, **entries):
        hosts = {name: {"host": self.host.address, **entry} for name, entry in entries.items()}
        self.project.write({"roster": json.dumps(hosts)})

    def run(self, *words):
        return self.project.on_hosts("run", *words)

    def said(self, *words):
        """For each host, its output or else its error."""
        return {name: host["error"] or host["stdout"].strip() for name, host in self.run(*words).hosts.items()}

    def keygen(self, name, *options, passphrase=""):
        path = self.project.folder / name
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path, *options], check=True)
        return path

    def put(self, path, text):
        self.host.sh(f"cat >> {path} <<'END'\n{text}\nEND")

    def sshd(self, port, *lines):
        """A further server on the host. It logs to /srv/PORT.log."""
        usual = [f"Port {port}", "HostKey /etc/ssh/ssh_host_ed25519_key", f"ListenAddress {self.host.address}"]
        keys = "AuthorizedKeysFile /etc/ssh/controller.pub"
        self.put(f"/srv/{port}.conf", "\n".join([*lines, *usual, keys, "UsePAM yes", f"PidFile /srv/{port}.pid"]))
        self.host.sh(f"/usr/sbin/sshd -f /srv/{port}.conf -E /srv/{port}.log")
        self.until(f"test -e /srv/{port}.pid")

    def until(self, condition):
        for _ in range(600):
            if self.host.sh(f"{condition} && echo yes", check=False).endswith("yes\n"):
                return
            time.sleep(0.05)
        raise AssertionError(f"never held: {condition}")

    def unpack(self, *packages):
        """Quicker than installing them."""
        lab.offer(*packages)
        self.host.sh(
            "; ".join(f"dpkg-deb --fsys-tarfile {lab.PACKAGES}/{name}_*.deb | tar -xhC /" for name in packages)
        )


@pytest.fixture
def site(project, host):
    return Site(project, host)
