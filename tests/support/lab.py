"""Throw-away Debian hosts with a real sshd, and systemd if asked. Needs root; `make lab` builds the image.

Each host has its own root file system, processes and name. A fleet and its controller share one network
namespace that has nothing but loopback, where host `hN` listens on 127.0.1.N.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

HOME = Path(os.environ.get("ORCH_TEST_LAB", "/var/cache/orch-test-lab"))
IMAGE, PACKAGES = HOME / "image", HOME / "packages"
PASSWORD = "ops-password"  # of the login `ops`, for SSH and sudo; `deploy` needs none for sudo

_IN_IMAGE = (
    "ca-certificates,cron,dbus,git,gnupg,iproute2,locales,openssh-server,procps,python3,sudo,systemd,"
    "systemd-sysv,tzdata,unzip,xz-utils"
)
_PREPARE_IMAGE = f"""
    useradd -m -s /bin/bash deploy && useradd -m -s /bin/bash ops && echo ops:{PASSWORD} | chpasswd
    printf '%s\\n' 'deploy ALL=(ALL:ALL) NOPASSWD: ALL' 'ops ALL=(ALL:ALL) ALL' > /etc/sudoers.d/logins
    systemctl --quiet mask getty.target console-getty.service apt-daily.timer apt-daily-upgrade.timer
    echo 'deb [trusted=yes] file:{PACKAGES} ./' > /etc/apt/sources.list
    rm -rf /etc/ssh/ssh_host_* /var/lib/apt/lists/*_* /var/cache/apt/archives/*.deb; : > /etc/resolv.conf
"""
# The first process of a host. The kernel's settings are read-only, but for those of the fleet's own network.
_BOOT = r"""
    cd "$DIR"; mount -t overlay -o "lowerdir=$IMAGE,upperdir=disk,workdir=scratch" overlay root; cd root
    hostname "$NAME"
    for folder in run dev; do mount -t tmpfs -o mode=0755 tmpfs $folder; done
    mkdir run/sshd dev/pts; mkdir -m 1777 dev/shm
    for device in null zero full random urandom tty; do cp -a /dev/$device dev; done
    mount -t devpts -o newinstance,gid=5,mode=0620,ptmxmode=0666 devpts dev/pts
    ln -s pts/ptmx /proc/self/fd dev; n=0
    for stream in stdin stdout stderr; do ln -s fd/$n dev/$stream; n=$((n + 1)); done
    mount -t proc proc proc; mount -t sysfs -o ro sysfs sys
    for part in proc/sys proc/sys/net; do mount --bind $part $part; done; mount -o remount,bind,ro proc/sys
    [ "$1" != /sbin/init ] || mount -t cgroup2 none sys/fs/cgroup
    for pair in $SHOWN; do mkdir -p ".${pair%%=*}"; mount --bind -o ro "${pair#*=}" ".${pair%%=*}"; done
    pivot_root . mnt; umount -l /mnt
    exec env -i container=orch-test PATH=/usr/sbin:/usr/bin $CONFINED "$@"
"""
_CONFINED = "setpriv --bounding-set -sys_module,-sys_time,-sys_rawio,-mknod,-syslog"
PYTHONS = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"


def _sh(script, **options):
    return subprocess.run(["sh", "-ec", script], check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def why_unavailable():
    if os.geteuid() != 0:
        return "real hosts need root"
    return None if (IMAGE / ".built").exists() else "real hosts need their image: run `make lab`"


def build():
    if (IMAGE / ".built").exists():
        return
    shutil.rmtree(IMAGE, ignore_errors=True)
    (PACKAGES / "partial").mkdir(parents=True, exist_ok=True)
    mirror = _sh("apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm'").split()[0]
    _sh(f"debootstrap --variant=minbase --include={_IN_IMAGE} bookworm {IMAGE} {mirror}")
    subprocess.run(["chroot", IMAGE, "sh", "-ec", _PREPARE_IMAGE], check=True)
    offer("hello")
    (IMAGE / ".built").touch()


def offer(*names):
    """Put packages, with what they need, in the hosts' offline repository. A host must `apt-get update`."""
    with open(PACKAGES / "offered", "a+") as offered:
        fcntl.flock(offered, fcntl.LOCK_EX)
        offered.seek(0)
        new = sorted(set(names) - set(offered.read().split()))
        options = f"-o Dir::State::status={IMAGE}/var/lib/dpkg/status -o Dir::Cache::archives={PACKAGES}"
        for name in new:
            _sh(f"apt-get -qqy -d --no-install-recommends {options} -o Dir::Cache::pkgcache= install {name} 2>&1")
        if new:
            index = "apt-ftparchive --db .db packages . > .new; mv .new Packages"
            _sh(f"{index}; apt-ftparchive release . > .new; mv .new Release", cwd=PACKAGES)
            print(*new, file=offered)


def _until(condition, what):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise TimeoutError(what)


class Host:
    def __init__(self, fleet, number, systemd):
        self.name, self.address = f"h{number}", f"127.0.{1 + number // 250}.{number % 250}"
        self.folder = fleet.folder / self.name
        self.disk = self.folder / "disk"  # the files that were written on the host; for reading only
        self._fleet, self._systemd, self._cgroup = fleet, systemd, None
        for name in ("disk/etc/ssh/sshd_config.d", "scratch", "root"):
            (self.folder / name).mkdir(parents=True)
        key = self.disk / "etc/ssh/ssh_host_ed25519_key"
        _sh(f"ssh-keygen -q -t ed25519 -N '' -C '' -f {key}")
        self.known_hosts_line = f"{self.address} {key.with_suffix('.pub').read_text()}"
        shutil.copy(fleet.key.with_suffix(".pub"), self.disk / "etc/ssh/controller.pub")
        (self.disk / "etc/ssh/sshd_config.d/lab.conf").write_text(
            f"ListenAddress {self.address}\nHostKey /etc/ssh/ssh_host_ed25519_key\n"
            "AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/controller.pub\n"
        )
        (self.disk / "etc/hostname").write_text(f"{self.name}\n")
        (self.disk / "etc/hosts").write_text(f"127.0.0.1 localhost\n{self.address} {self.name}.lab.test {self.name}\n")
        self.boot()

    def boot(self):
        init = ["/sbin/init"] if self._systemd else ["/usr/sbin/sshd", "-D", "-e"]
        command = [*self._fleet.inside, "unshare", "-mpuiCf", "--kill-child", "sh", "-ec", _BOOT, "boot", *init]
        if self._systemd:
            own = next(line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line[:3] == "0::")
            root = _sh("findmnt -n -t cgroup2 -o TARGET").split()[0]
            self._cgroup = Path(root + own) / f"{self._fleet.folder.name}-{self.name}"
            self._cgroup.mkdir()
            command = ["sh", "-c", f'echo $$ > {self._cgroup}/cgroup.procs && exec "$@"', "enter", *command]
        shown = " ".join(f"{place}={folder}" for place, folder in self._fleet.shown.items() if folder.is_dir())
        env = {"DIR": str(self.folder), "IMAGE": str(IMAGE), "NAME": self.name, "SHOWN": shown, "CONFINED": _CONFINED}
        with open(self.folder / "log", "w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._process = subprocess.Popen(command, env={**os.environ, **env}, start_new_session=True, **streams)

    def wait_until_up(self):
        listening = bytes(map(int, self.address.split(".")))[::-1].hex().upper() + ":0016 00000000:0000 0A"
        sockets = Path(f"/proc/{self._fleet.holder.pid}/net/tcp")
        _until(lambda: listening in sockets.read_text() or not self.is_up(), f"{self.name} did not start")
        assert self.is_up(), (self.folder / "log").read_text()
        if self._systemd:
            self.sh("systemctl is-system-running --wait", check=False)

    def is_up(self):
        return self._process.poll() is None

    def _first_process(self):
        return Path(f"/proc/{self._process.pid}/task/{self._process.pid}/children").read_text().split()[0]

    def sh(self, script, check=True):
        """Run a script on the host, as root and without SSH, and give its output."""
        path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
        enter = [
            "nsenter",
            "-t",
            self._first_process(),
            "-a",
            "-r",
            "-w",
            "env",
            "-i",
            "HOME=/root",
            "LANG=C.UTF-8",
            path,
        ]
        command = [*enter, *_CONFINED.split(), "sh", "-ec" if check else "-c", script]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        assert not check or done.returncode == 0, (
            f"`{script}` exited with {done.returncode}: {done.stdout}{done.stderr}"
        )
        return done.stdout

    def halt(self):
        """Cut the power. `boot` starts the host again on the same disk."""
        if self.is_up():
            os.kill(int(self._first_process()), signal.SIGKILL)
        self._process.wait()
        if self._cgroup:
            remove = ["find", self._cgroup, "-depth", "-type", "d", "-delete"]
            _until(lambda: subprocess.run(remove, stderr=subprocess.DEVNULL).returncode == 0, "a busy control group")
            self._cgroup = None


class Fleet:
    """`inside` goes before a command to run it in the fleet's network, as its controller or as a server."""

    def __init__(self, count=1, systemd=False, shown=None):
        self.shown = {PACKAGES: PACKAGES, PYTHONS: PYTHONS, **(shown or {})}  # this machine's folders, read-only
        self.folder = Path(tempfile.mkdtemp(prefix="fleet-", dir=HOME))
        self.key = self.folder / "id_ed25519"
        _sh(f"ssh-keygen -q -t ed25519 -N '' -C '' -f {self.key}")
        hold = ["unshare", "-n", "sh", "-ec", "ip link set lo up; echo; exec cat"]
        self.holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holder.stdout.readline()
        self.inside = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        self.hosts = [Host(self, number, systemd) for number in range(1, count + 1)]
        for host in self.hosts:
            host.wait_until_up()

    def equip(self, project):
        """Make `project` this fleet's controller, with its key, its known hosts and the inventory `roster`."""
        project.write({"home/.ssh/known_hosts": "".join(host.known_hosts_line for host in self.hosts)})
        project.write({"roster": "".join(f"{host.name}: {{host: {host.address}}}\n" for host in self.hosts)})
        shutil.copy(self.key, project.home / ".ssh")
        project.hosts, project.prefix = ["-i", "roster"], self.inside

    def close(self):
        for host in self.hosts:
            host.halt()
        self.holder.communicate()
        shutil.rmtree(self.folder)


if __name__ == "__main__":
    build()
