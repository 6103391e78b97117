"""dnf, zypper and pacman themselves, on a Debian host whose grain `os_family` says otherwise."""

import itertools

from tests.support import lab
from tests.support.repositories import install, put, tar
from thin_runtime.providers.packages.versions import compare

NAMES, VERSIONS = ("alpha", "beta", "gamma", "lib"), ("1.0", "2.1", "2.10")
ODD_VERSIONS = [
    "1",
    "1.0",
    "1.0a",
    "1.0.a",
    "1.0.1",
    "1.01",
    "1.0rc1",
    "1_0",
    "1.0+2",
    "1.0~1",
    "1.0^1",
    "1a.2",
    "1..1",
]
SPEC = "Name: all\nRelease: 1\nSummary: t\nLicense: t\nBuildArch: noarch\n%description\nt\n" + "".join(
    f"%package -n {name}\nSummary: t\nProvides: virtual-{name}\n{'Requires: lib' * (name == 'gamma')}\n"
    f"%description -n {name}\nt\n%files -n {name}\n"
    for name in (*NAMES, "single")
)
BUILD_RPMS = f"""
    cd /tmp; mkdir -p /opt/rpms /opt/files
    for version in {" ".join(VERSIONS)}; do
      {{ echo "Version: $version"; cat parts; }} > spec
      rpmbuild --quiet -bb -D '_rpmdir /opt/rpms' -D '__spec_install_post %nil' spec
    done
    mv /opt/rpms/noarch/single-* /opt/files; createrepo_c -q /opt/rpms
"""


def become(project, host, family):
    project.write({"roster": f"h1: {{host: {host.address}, grains: {{os_family: {family}}}}}"})


def assert_ordered_alike(host, scheme, command):
    pairs = list(itertools.combinations(ODD_VERSIONS, 2))
    assert dict(zip(pairs, map(int, host.sh(command(pairs)).split()), strict=True)) == {
        pair: compare(scheme, *pair) for pair in pairs
    }


def exercise_rpm(project, host, repository):
    real = project.converge("""
        site:
          pkgrepo.managed: [humanname: The site, baseurl: 'file:///opt/rpms', gpgcheck: false]
        pinned: {pkg.installed: [pkgs: [alpha: '2.1', beta: '<2'], hold: true]}
        virtual-gamma: pkg.installed
        file: {pkg.installed: [sources: [single: /opt/files/single-2.1-1.noarch.rpm], skip_verify: true]}
        """)
    assert host.sh(f"cat {repository}") == "[site]\nname=The site\nbaseurl=file:///opt/rpms\ngpgcheck=0\nenabled=1\n"
    assert list(real.states["virtual-gamma"]["changes"]) == ["gamma", "lib"]
    ran = project.apply("""
        refused: {pkg.latest: [name: alpha]}
        released: {pkg.unheld: [name: beta]}
        down: {pkg.installed: [name: alpha, version: '1.0', update_holds: true]}
        up: {pkg.latest: [name: beta]}
        file: {pkg.installed: [sources: [single: /opt/files/single-1.0-1.noarch.rpm], skip_verify: true]}
        gamma: pkg.removed
        nowhere: pkg.installed
        """)
    assert "update_holds" in ran.states["refused"]["comment"]
    assert ran.outcomes == {
        **dict.fromkeys(["released", "down", "up", "file", "gamma"], "changed"),
        **dict.fromkeys(["refused", "nowhere"], "failed"),
    }
    assert ran.states["down"]["changes"] == {"alpha": {"old": "2.1-1", "new": "1.0-1"}}
    assert host.sh("rpm -q alpha beta single").split() == [
        "alpha-1.0-1.noarch",
        "beta-2.10-1.noarch",
        "single-1.0-1.noarch",
    ]
    ran = project.apply("""
        still-held: pkg.uptodate
        all: {pkg.unheld: [all: true]}
        upgrade: pkg.uptodate
        site: pkgrepo.absent
        """)
    assert ran.outcomes == {"still-held": "ok", "all": "changed", "upgrade": "changed", "site": "changed"}
    assert ran.states["upgrade"]["changes"] == {"alpha": {"old": "1.0-1", "new": "2.10-1"}}
    host.sh(f"test ! -e {repository}; rpm -e $(rpm -qa)")


def test_dnf_and_zypper(project, host):
    tools = ("dnf", "dnf-plugins-core", "rpm", "createrepo-c")
    lab.offer(*tools, "zypper")
    install(host, *tools)
    put(host, "/tmp", {"parts": SPEC})
    put(host, "/etc/rpm", {"macros": "%_dbpath /var/lib/rpm\n"})  # Debian's default is in the home folder
    host.sh(BUILD_RPMS + "mkdir -p /etc/dnf/vars; echo 1 > /etc/dnf/vars/releasever")
    host.sh("sed -i s/true/false/ /etc/dnf/plugins/local.conf")  # or this plugin adds a repository
    assert_ordered_alike(
        host,
        "rpm",
        lambda pairs: "rpm" + "".join(f""" -E '%{{lua:print(rpm.vercmp("{a}", "{b}"))}}'""" for a, b in pairs),
    )
    become(project, host, "RedHat")
    exercise_rpm(project, host, "/etc/yum.repos.d/site.repo")
    install(host, "zypper")  # in place of dnf's plugins, which Debian does not let it live with
    become(project, host, "Suse")
    exercise_rpm(project, host, "/etc/zypp/repos.d/site.repo")


def test_pacman(project, host):
    def package(name, version):
        about = f"pkgname = {name}\npkgver = {version}-1\narch = any\nsize = 1\nprovides = virtual-{name}\n"
        return {
            f"{name}-{version}.pkg.tar.gz": tar(
                {".PKGINFO": about + "depend = lib\n" * (name == "gamma"), f"{name}.txt": ""}
            )
        }

    def publish(version):
        put(host, "/opt/arch", {file: data for name in NAMES for file, data in package(name, version).items()})
        host.sh(f"cd /opt/arch; repo-add -q site.db.tar.gz *-{version}.pkg.*; rm -rf /var/lib/pacman/sync")

    lab.offer("pacman-package-manager", "makepkg", "libarchive-tools")
    install(host, "pacman-package-manager", "makepkg", "libarchive-tools")
    put(host, "/etc", {"pacman.conf": "[options]\nSigLevel = Never\n[site]\nServer = file:///opt/arch\n"})
    put(host, "/opt", package("single", "3"))
    host.sh("mkdir -p /var/lib/pacman")
    publish("1.0")
    assert_ordered_alike(host, "pacman", lambda pairs: ";".join(f"vercmp '{a}' '{b}'" for a, b in pairs))
    become(project, host, "Arch")
    real = project.converge("""
        two: {pkg.installed: [pkgs: [alpha: '1.0', beta]]}
        virtual-gamma: pkg.installed
        file: {pkg.installed: [sources: [single: /opt/single-3.pkg.tar.gz]]}
        """)
    assert list(real.states["virtual-gamma"]["changes"]) == ["gamma", "lib"]
    publish("2.1")
    host.sh("touch /var/lib/pacman/db.lck; (sleep 1.5; rm /var/lib/pacman/db.lck) > /dev/null 2>&1 &")
    ran = project.apply(
        "alpha: pkg.latest\ngamma: pkg.purged\nrest: pkg.uptodate\nbeta: pkg.held\nnowhere: pkg.installed"
    )
    assert list(ran.outcomes.values()) == ["changed", "changed", "changed", "failed", "failed"]
    assert host.sh("pacman -Q").splitlines() == ["alpha 2.1-1", "beta 2.1-1", "single 3-1"]
    assert project.call("pkg.owner", "/beta.txt") == "beta"


def test_repo_files_keep_what_is_not_managed(project, host):
    before = (
        "# top\n[one]\nname = One\nmirrorlist = http://m\ngpgkey = a\n  b\ngpgcheck = yes\n\n# next\n[two]\nbaseurl=x\n"
    )
    put(host, "/etc/yum.repos.d", {"both.repo": before})
    become(project, host, "RedHat")
    real = project.converge("""
        one: {pkgrepo.managed: [baseurl: "http://b\\nevil=1", gpgkey: [a, b], gpgcheck: true, priority: 5, key_url: x]}
        two: {pkgrepo.managed: [disabled: true]}
        """)
    assert real.states["two"]["changes"] == {"enabled": {"old": "1", "new": "0"}}
    after = before.replace("mirrorlist = http://m\n", "").replace("yes\n", "yes\nbaseurl=http://b evil=1\npriority=5\n")
    assert host.sh("cat /etc/yum.repos.d/both.repo") == after + "enabled=0\n"


def test_apk_against_a_stand_in(project, host):
    """Debian has no apk. The stand-in answers in the formats of apk-tools 2.14."""
    stand_in = """#!/bin/sh
case "$*" in
  policy*) printf 'alpha policy:\\n  1.0-r0:\\n    lib/apk/db/installed\\n  2.1-r0:\\n    /opt/r\\n';;
  *" add --upgrade alpha") sed -i 0,/V:1.0/s//V:2.1/ /lib/apk/db/installed;;
  *update) ;;
  *) echo "unexpected: $*" >&2; exit 1;;
esac
"""
    put(host, "/usr/bin", {"apk": stand_in})
    put(host, "/lib/apk/db", {"installed": "P:alpha\nV:1.0-r0\nF:etc\nR:a\n\nP:beta\nV:1.0-r0\np:cmd:b=1.0-r0\n\n"})
    become(project, host, "Alpine")
    real = project.converge("alpha: pkg.latest\n'cmd:b': pkg.installed")
    assert [state["changes"] for state in real.states.values()] == [{"alpha": {"old": "1.0-r0", "new": "2.1-r0"}}, {}]
