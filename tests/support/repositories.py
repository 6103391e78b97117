"""Small package repositories, built for a test and put on its host."""

import io
import tarfile
import zipfile
from base64 import b64encode
from hashlib import sha256

FOLDER = "/opt/repo"


def tar(files, compression="gz"):
    """Files under DEBIAN's rules: a text that starts with #! is a program."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}", format=tarfile.GNU_FORMAT) as archive:
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755 if content.startswith(b"#!") else 0o644
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def put(host, folder, files):
    host.sh(f"mkdir -p {folder}; echo {b64encode(tar(files)).decode()} | base64 -d | tar xzC {folder}")


def control(name, version="1.0", **fields):
    fields = {
        "Package": name,
        "Version": version,
        "Architecture": "all",
        "Maintainer": "t",
        "Description": "t",
        **fields,
    }
    return "".join(f"{key}: {value}\n" for key, value in fields.items() if value)


def deb(name, version="1.0", scripts=(), **fields):
    """Its record and its file, which has the one configuration file /etc/NAME.conf."""
    record = control(name, version, **fields)
    members = {
        "debian-binary": b"2.0\n",
        "control.tar": tar({"control": record, "conffiles": f"/etc/{name}.conf\n", **dict(scripts)}, ""),
        "data.tar": tar({f"./etc/{name}.conf": version}, ""),
    }
    parts = [f"{key:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data for key, data in members.items()]
    return record, b"!<arch>\n" + b"".join(parts)


def apt_repository(host, debs, folder=FOLDER):
    files = {f"{number}.deb": data for number, (_, data) in enumerate(debs)}
    index = "".join(
        f"{record}Filename: ./{name}\nSize: {len(data)}\nSHA256: {sha256(data).hexdigest()}\n\n"
        for name, (record, data) in zip(files, debs, strict=True)
    )
    release = f"SHA256:\n {sha256(index.encode()).hexdigest()} {len(index)} Packages\n"
    put(host, folder, {**files, "Packages": index, "Release": "Date: Mon, 01 Jan 2024 00:00:00 UTC\n" + release})


def only_apt_repository(host, debs):
    apt_repository(host, debs)
    host.sh(f"echo 'deb [trusted=yes] copy:{FOLDER} ./' > /etc/apt/sources.list")
    host.sh("echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/quick")


def install(host, *names):
    """From the lab's own repository, which must offer them."""
    quick = "-o DPkg::Options::=--force-unsafe-io --no-install-recommends"
    host.sh(f"apt-get -qq update; DEBIAN_FRONTEND=noninteractive apt-get -qqy {quick} install {' '.join(names)}")


def record_calls(host, program):
    """Make `program` log its arguments. The function that is given reads the log and empties it."""
    script = f'#!/bin/sh\necho "$*" >> /var/log/{program}.calls\nexec /usr/bin/{program} "$@"\n'
    put(host, "/usr/local/sbin", {program: script})
    return lambda: host.sh(f"cd /var/log; touch {program}.calls; cat {program}.calls; rm {program}.calls").splitlines()


def wheel(name, version, *requires):
    """Its file name and content."""
    info, data = f"{name}-{version}.dist-info", io.BytesIO()
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in [*archive.namelist(), f"{info}/RECORD"]))
    return f"{name}-{version}-py3-none-any.whl", data.getvalue()
