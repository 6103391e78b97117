import copy
import json

import pytest
import yaml

from orchestrator import yaml_io
from orchestrator.inventory.target import Target
from orchestrator.render.grains import grains_of
from thin_runtime.grains.release import package_architecture, release_grains

# The lines of each system's os-release that grains come from, and: os, os_family, osfinger, osrelease, oscodename.
RELEASES = {
    'NAME="Debian GNU/Linux"|VERSION_ID="12"|VERSION="12 (bookworm)"|VERSION_CODENAME=bookworm|ID=debian':
        "Debian|Debian|Debian-12|12|bookworm",
    'NAME="Debian GNU/Linux"|VERSION_CODENAME=trixie|ID=debian': "Debian|Debian|Debian||trixie",
    'NAME="Ubuntu"|VERSION_ID="24.04"|VERSION_CODENAME=noble|ID=ubuntu|ID_LIKE=debian':
        "Ubuntu|Debian|Ubuntu-24.04|24.04|noble",
    'NAME="Linux Mint"|ID=linuxmint|ID_LIKE="ubuntu debian"|VERSION_ID="21.3"|VERSION_CODENAME=virginia':
        "Mint|Debian|Linux Mint-21|21.3|virginia",
    'NAME="Red Hat Enterprise Linux"|VERSION="9.4 (Plow)"|ID="rhel"|ID_LIKE="fedora"|VERSION_ID="9.4"':
        "RedHat|RedHat|Red Hat Enterprise Linux-9|9.4|Plow",
    'NAME="Rocky Linux"|VERSION="9.3 (Blue Onyx)"|ID="rocky"|ID_LIKE="rhel centos fedora"|VERSION_ID="9.3"':
        "Rocky|RedHat|Rocky Linux-9|9.3|Blue Onyx",
    'NAME="AlmaLinux"|VERSION="8.5 (Arctic Sphynx)"|ID="almalinux"|ID_LIKE="rhel centos fedora"|VERSION_ID="8.5"':
        "AlmaLinux|RedHat|AlmaLinux-8|8.5|Arctic Sphynx",
    'NAME="CentOS Stream"|ID="centos"|ID_LIKE="rhel fedora"|VERSION_ID="9"|PRETTY_NAME="CentOS Stream 9"':
        "CentOS Stream|RedHat|CentOS Stream-9|9|CentOS Stream 9",
    'NAME="Fedora Linux"|ID=fedora|VERSION_ID=40|VERSION_CODENAME=""': "Fedora|RedHat|Fedora Linux-40|40|",
    'NAME="Amazon Linux"|ID="amzn"|ID_LIKE="fedora"|VERSION_ID="2023"|PRETTY_NAME="Amazon Linux 2023"':
        "Amazon|RedHat|Amazon Linux-2023|2023|Amazon Linux 2023",
    'NAME="Oracle Linux Server"|ID="ol"|ID_LIKE="fedora"|VERSION_ID="8.9"|PRETTY_NAME="Oracle Linux Server 8.9"':
        "OEL|RedHat|Oracle Linux Server-8|8.9|Oracle Linux Server 8.9",
    'NAME="openSUSE Leap"|ID="opensuse-leap"|ID_LIKE="suse opensuse"|VERSION_ID="15.6"|PRETTY_NAME="openSUSE Leap 15.6"'
    '|CPE_NAME="cpe:/o:opensuse:leap:15.6"': "SUSE|Suse|Leap-15|15.6|openSUSE Leap 15.6",
    'NAME="SLES"|VERSION_ID="15.5"|PRETTY_NAME="SUSE Linux Enterprise Server 15 SP5"|ID="sles"|ID_LIKE="suse"':
        "SUSE|Suse|SLES-15|15.5|SUSE Linux Enterprise Server 15 SP5",
    'NAME="Arch Linux"|PRETTY_NAME="Arch Linux"|ID=arch|BUILD_ID=rolling': "Arch|Arch|Arch Linux||Arch Linux",
    'NAME="Alpine Linux"|ID=alpine|VERSION_ID=3.20.3|PRETTY_NAME="Alpine Linux v3.20"':
        "Alpine|Alpine|Alpine Linux-3|3.20.3|Alpine Linux v3.20",
}  # fmt: skip


class Files(dict):
    text = dict.get


@pytest.mark.parametrize("release", RELEASES, ids=RELEASES.values())
def test_systems_have_the_names_that_salt_gives_them(release):
    grains = release_grains(Files({"/etc/os-release": release.replace("|", "\n")}), "Linux")
    assert (
        "|".join(grains[key] for key in ("os", "os_family", "osfinger", "osrelease", "oscodename")) == RELEASES[release]
    )


def test_the_architecture_is_the_systems_and_not_the_kernels():
    assert package_architecture("Debian", "aarch64", "arm-linux-gnueabihf") == "armhf"
    assert package_architecture("Debian", "x86_64", "") == "amd64"
    assert package_architecture("RedHat", "x86_64", "x86_64-linux-gnu") == "x86_64"


@pytest.mark.parametrize("read", [lambda g: g["fqdn"], dict, lambda g: {**g}, json.dumps, yaml_io.dump, copy.deepcopy])
def test_slow_grains_are_asked_for_once_and_only_when_read(read):
    asked = []

    def call_host(function, names, kwargs, position):
        asked.append(names)
        return {"fqdn": "a.example", "domain": "claimed", "roles": "claimed", "systemd": None}

    grains = grains_of(Target("a", "a", grains={"domain": "given"}), {"os": "Debian", "id": "claimed"}, call_host)
    assert (grains["id"], grains.get("domain"), "roles" in grains, bool(grains), asked) == (
        "a",
        "given",
        False,
        True,
        [],
    )
    assert "a.example" in str(read(grains))
    assert (grains["fqdn"], grains["domain"], "roles" in grains, len(asked)) == ("a.example", "given", False, 1)


def test_states_keep_grains_in_the_hosts_file(project, scratch):
    project.hosts += ["--option", f"grains_dir={scratch}"]
    (scratch / "grains").write_text("{roles: [old, web], tag: one, gone: {a: 1}, cleared: 1, os: Own}")
    project.converge("""
        site:rack: {grains.present: [value: 7]}
        site/row: {grains.present: [value: b, delimiter: /]}
        add: {grains.list_present: [name: roles, value: [web, db]]}
        take: {grains.list_absent: [name: roles, value: old]}
        tag: {grains.append: [value: two, convert: true]}
        gone: {grains.absent: [destructive: true, force: true]}
        cleared: grains.absent
        site: grains.exists
    """)
    expected = {"roles": ["web", "db"], "tag": ["one", "two"], "cleared": None, "site": {"rack": 7, "row": "b"}}
    assert yaml.safe_load((scratch / "grains").read_text()) == {**expected, "os": "Own"}
    assert (scratch / "grains").read_text().endswith("\n")
    refused = project.apply("""
        roles: {grains.present: [value: plain]}
        os:inner: {grains.present: [value: 1]}
        id: {grains.present: [value: other]}
        kernel: {grains.absent: [destructive: true]}
        os: {grains.list_present: [value: 1]}
        nothing: grains.exists
    """)
    assert set(refused.outcomes.values()) == {"failed"}
    assert project.call("grains.append", "roles", "mail") == {"roles": ["web", "db", "mail"]}
    assert project.call("grains.delkey", "site:row")["changes"] == {"site": {"rack": 7}}
    (scratch / "grains").write_text("roles: [")
    assert f"{scratch}/grains:" in project.on_hosts("show", "grains").host["error"]


def test_grains_agree_with_the_hosts_own_tools(host, project):
    told = project.call(
        "cmd.run", "hostname --fqdn; dpkg --print-architecture; ip address add 192.0.2.9/24 dev lo", "python_shell=true"
    )
    fqdn, architecture = told.split()
    grains = project.on_hosts("show", "grains").host["return"]
    assert (grains["fqdn"], grains["osarch"], grains["os_family"]) == (fqdn, architecture, "Debian")
    assert grains["ipv4"] == ["127.0.0.1", "192.0.2.9"]
    assert project.call("network.ip_addrs", "l*") == ["192.0.2.9"]
