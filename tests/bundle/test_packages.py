import json
import shutil

import pytest

from tests.support import lab
from tests.support.bundles import deb, publish, rpm, sh

TRACES = "find /etc/apt /var/lib/apt/lists /var/cache/apt /var/tmp /tmp ! -name lock; cat /etc/apt/sources.list"


def packages_in(bundles, file="site.orch"):
    return [entry["name"] for entry in bundles.inspect(file)["contents"] if entry["purl"]]


def test_apt(bundles, project, host, web):
    base, vendor = project.folder / "base", project.folder / "vendor"
    deb(base, "t-core", "1:1.0", "libc6")
    deb(base, "libc6", "1.0")
    deb(base, "t-pinned", "1.0")
    deb(base, "t-pinned", "2.0")
    deb(base, "t-helper")
    deb(vendor, "t-app", depends="t-core")
    deb(project.folder / "loose", "t-loose", depends="t-helper")
    gpg = "gpg --homedir ../gpg --batch -q"
    sign = f"{gpg} --passphrase '' --quick-gen-key test ed25519; {gpg} --clearsign -o InRelease Release"
    sh(f"mkdir -m 700 ../gpg; {sign}; {gpg} -a -o key.asc --export; gpgconf --homedir ../gpg --kill all", vendor)
    for folder in (base, vendor, project.folder / "loose"):
        publish(web, f"/{folder.name}", folder)
    sls = f"""
        vendor:
          pkgrepo.managed:
            - name: deb [signed-by=/etc/apt/keyrings/vendor.gpg] {web.url}/vendor ./
            - file: /etc/apt/sources.list.d/vendor.list
            - key_url: {web.url}/vendor/key.asc
        t-app: pkg.installed
        t-pinned: {{pkg.installed: [version: '<2']}}
        loose: {{pkg.installed: [sources: [t-loose: {web.url}/loose/t-loose_1.0_all.deb]]}}
        {{% if pillar.get('surprise') %}}
        hello: pkg.installed
        {{% endif %}}
    """
    project.write({"states/case.sls": sls})
    repo = ["--repo", f"deb [trusted=yes] {web.url}/base ./"]
    bundles.create("--platform", "debian-12", *repo)
    wanted = ["t-app_1.0_all.deb", "t-core_1.0_all.deb", "t-helper_1.0_all.deb", "t-pinned_1.0_all.deb"]
    assert packages_in(bundles) == ["libc6_1.0_all.deb", *wanted]
    assert set(bundles.apply("--test").outcomes.values()) == {"would change"}
    assert bundles.apply("--only", "vendor").code == 0
    before = host.sh(TRACES)

    bundles.create("--receipt", "site.receipt.json", *repo)
    assert packages_in(bundles) == wanted  # the host has a libc6
    ran = bundles.apply("--set", "surprise=true")
    assert list(ran.outcomes.values()) == ["ok", "changed", "changed", "changed", "failed"], ran.host
    assert "hello is not in the bundle" in ran.states["hello"]["comment"]
    assert ran.states["t-app"]["changes"]["t-core"] == {"old": "", "new": "1:1.0"}
    assert host.sh(TRACES) == before
    assert set(bundles.apply().outcomes.values()) == {"ok"}

    project.write({"states/case.sls": "all: pkg.uptodate\nhello: pkg.installed\nt-none: pkg.installed"})
    said = bundles.create("--platform", "debian-12", *repo, code=64).stderr
    assert "only from a receipt" in said and "Unable to locate package t-none" in said
    project.write({"states/case.sls": "all: pkg.uptodate\nhello: pkg.installed"})
    bundles.create("--receipt", "site.receipt.json", "--site-provides", "pkg:hello", *repo)
    ran = bundles.apply()
    assert ran.states["all"]["changes"] == {"t-pinned": {"old": "1.0", "new": "2.0"}}
    assert ran.outcomes["hello"] == "changed"


def test_apt_fetched_on_the_controller(project, fleet):
    hosts, folder = fleet(2), project.folder / "repository"  # which the hosts cannot see
    deb(folder, "t-core")
    deb(folder, "t-app", depends="t-core, libc6")
    words = ["--fetch-on", "controller", "--repo", f"deb [trusted=yes] file:{folder} ./"]
    ran = project.apply("t-app: pkg.installed\nt-none: pkg.installed", *words)
    for host in hosts:
        app, none = ran.hosts[host.name]["states"]
        assert sorted(app["changes"]) == ["t-app", "t-core"] and "t-none" in none["comment"] and not none["result"]


@pytest.mark.skipif(not all(map(shutil.which, ["dnf", "rpmbuild", "createrepo_c"])), reason="needs dnf's tools")
def test_dnf(bundles, project, host, web):
    """With Debian's dnf, on a host that is said to run Rocky Linux."""
    lab.offer("dnf", "rpm")
    host.sh("apt-get -qq update; apt-get -qqy -o DPkg::Options::=--force-unsafe-io install dnf rpm")
    host.sh("mkdir -p /etc/yum.repos.d /etc/dnf/vars; echo 9 > /etc/dnf/vars/releasever")
    host.sh("mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros")  # Debian's is in the home folder
    base, vendor = project.folder / "base", project.folder / "vendor"
    rpm(base, "t-core")
    rpm(base, "t-pinned", "1.0")
    rpm(base, "t-pinned", "2.0")
    rpm(base, "t-unwanted")
    rpm(vendor, "t-app", requires="t-core")
    for folder in (base, vendor):
        publish(web, f"/{folder.name}", folder)
    grains = {"os": "Rocky", "os_family": "RedHat", "osrelease": "9.5", "osarch": "x86_64"}
    sls = f"""
        vendor: {{pkgrepo.managed: [baseurl: {web.url}/vendor, gpgcheck: false]}}
        t-app: pkg.installed
        t-pinned: {{pkg.installed: [version: '1.*']}}
    """
    project.write({"roster": json.dumps({"h1": {"host": host.address, "grains": grains}}), "states/case.sls": sls})
    for output in ("again.orch", "site.orch"):
        bundles.create("--repo", f"{web.url}/base", output=output)
    assert bundles.inspect("site.orch")["contents"] == bundles.inspect("again.orch")["contents"]
    assert packages_in(bundles) == [f"t-{name}-1.0-1.noarch.rpm" for name in ("app", "core", "pinned")]
    ran = bundles.apply()
    assert set(ran.outcomes.values()) == {"changed"}, ran.stdout
    assert sorted(ran.states["t-app"]["changes"]) == ["t-app", "t-core"]
    assert host.sh("ls /etc/yum.repos.d; ls /var/tmp | grep orch-scratch || true") == "vendor.repo\n"
    bundles.create("--repo", f"{web.url}/base", "--receipt", "site.receipt.json")
    assert packages_in(bundles) == [] and set(bundles.apply().outcomes.values()) == {"ok"}
