import json
import signal
import time

from tests.support.repositories import deb, only_apt_repository, record_calls

VERSIONED = [
    deb(name, version, Provides=f"virtual-{name}")
    for name in ("alpha", "beta", "gamma", "delta", "zeta")
    for version in ("1.0", "2.1", "2.10")
]
HOLD_THE_LOCK = """
    python3 -c 'import fcntl, os, time
file = open("/var/lib/dpkg/lock-frontend", "w"); fcntl.lockf(file, fcntl.LOCK_EX); open("/tmp/locked", "w")
while os.path.exists("/tmp/locked"): time.sleep(0.05)' > /dev/null 2>&1 &
    until [ -e /tmp/locked ]; do sleep 0.05; done
"""


def versions(host, *names):
    listing = host.sh(f"dpkg-query -W -f '${{Package}} ${{Version}} ${{db:Status-Abbrev}}\n' {' '.join(names)}", False)
    return [line.strip() for line in listing.splitlines()]


def test_versions_holds_files_and_removals(project, host):
    only_apt_repository(
        host, [*VERSIONED, deb("epoch", "2:1.5-3"), deb("c++.x"), deb("real"), deb("fake", Provides="real")]
    )
    host.sh("apt-get -qq update; apt-get -qqy install beta=2.1 gamma=2.1 delta=2.1 fake; apt-mark hold beta")
    project.write({"states/file.deb": deb("file", "3.0")[1]})
    apt_get = record_calls(host, "apt-get")
    real = project.converge("""
        range: {pkg.installed: [name: alpha, version: '>=2,<2.5', hold: true]}
        both-ways: {pkg.installed: [pkgs: [beta: latest, gamma: '1.*'], refresh: false]}
        newer-will-do: {pkg.installed: [name: delta, version: 1.0, allow_updates: true]}
        virtual-zeta: pkg.installed
        epoch: {pkg.installed: [version: 1.5-3]}
        c++.x: pkg.installed
        real: pkg.installed
        file: {pkg.installed: [sources: [file: salt://file.deb]]}
        fake: pkg.removed
        """)
    assert real.states["both-ways"]["changes"] == {
        "beta": {"old": "2.1", "new": "2.10"},
        "gamma": {"old": "2.1", "new": "1.0"},
    }
    assert real.outcomes["newer-will-do"] == "ok"
    assert versions(host, "alpha", "beta", "epoch", "fake", "file", "real", "zeta") == [
        *(
            "alpha 2.1 hi",
            "beta 2.10 hi",
            "epoch 2:1.5-3 ii",
            "fake 1.0 rc",
            "file 3.0 ii",
            "real 1.0 ii",
            "zeta 2.10 ii",
        )
    ]
    assert sum(call.endswith("update") for call in apt_get()) == 1
    assert project.apply().code == 0 and apt_get() == []

    host.sh("echo edited > /etc/gamma.conf")
    project.write({"states/file.deb": deb("file", "2.0")[1]})
    real = project.converge("""
        file: {pkg.installed: [sources: [file: salt://file.deb]]}
        gamma: pkg.latest
        only-if-there: {pkg.latest: [name: fake, only_upgrade: true]}
        fake: pkg.purged
        zeta: {pkg.held: [replace: true]}
        """)
    assert real.states["file"]["changes"] == {"file": {"old": "3.0", "new": "2.0"}}
    assert real.states["fake"]["changes"] == {"installed": {}, "removed": {"fake": {"old": "1.0", "new": ""}}}
    assert host.sh("cat /etc/gamma.conf; apt-mark showhold; ls /var/tmp").split() == ["edited", "zeta"]
    assert list(project.converge("some: {pkg.uptodate: [pkgs: [delta]]}").states["some"]["changes"]) == ["delta"]
    assert list(project.converge("all: pkg.uptodate").states["all"]["changes"]) == ["alpha"]


def test_a_name_is_never_an_option_a_pattern_or_a_removal(project, host):
    only_apt_repository(host, VERSIONED)
    host.sh("apt-get -qq update; apt-get -qqy install beta")
    names = [
        "beta-",
        "alph.",
        "alpha+",
        "al*",
        "^alpha$",
        "-oDebug::x=1",
        "?name(alpha)",
        "./0.deb",
        "beta:all-",
        "a b",
    ]
    states = {f"s{number}": {"pkg.installed": [{"name": name}]} for number, name in enumerate(names)}
    states["version"] = {"pkg.installed": [{"name": "beta"}, {"version": "1.0-1-"}]}
    states["wildcard"] = {"pkg.removed": [{"name": "b*"}]}
    outcomes = project.apply(json.dumps(states)).outcomes
    assert outcomes.pop("wildcard") == "ok"
    assert set(outcomes.values()) == {"failed"}
    assert versions(host, "alpha", "beta") == ["beta 2.10 ii"]


def test_waits_for_the_lock_and_can_be_stopped_meanwhile(project, host):
    only_apt_repository(host, VERSIONED)
    host.sh(HOLD_THE_LOCK)
    apt_get = record_calls(host, "apt-get")

    def start_and_wait_for_an_attempt():
        process = project.start("apply", *project.hosts, "--out", "json", "case")
        while process.poll() is None and not any("install" in call and "-s " not in call for call in apt_get()):
            time.sleep(0.1)
        return process

    impatient = project.apply("alpha: {pkg.installed: [lock_timeout: 0]}")
    assert "still locked" in impatient.states["alpha"]["comment"]
    apt_get()
    project.write({"states/case.sls": "alpha: pkg.installed\nbeta: pkg.installed"})
    stopped = start_and_wait_for_an_attempt()
    stopped.send_signal(signal.SIGINT)
    assert project.finish(stopped).code == 130
    apt_get()
    waiting = start_and_wait_for_an_attempt()
    host.sh("sleep 0.3; DPKG_FRONTEND_LOCKED=1 dpkg -i /opt/repo/12.deb; rm /tmp/locked")
    states = project.finish(waiting).states
    assert [list(state["changes"]) for state in states.values()] == [["alpha"], ["beta"]]  # not the holder's zeta


def test_functions(project, host):
    only_apt_repository(host, [*VERSIONED, deb("needy", Depends="zeta")])
    assert project.call("pkg.install", "alpha", "version=2.1", "refresh=true") == {"alpha": {"old": "", "new": "2.1"}}
    assert set(project.call("pkg.install", "beta,needy")) == {"beta", "needy", "zeta"}
    assert set(project.call("pkg.remove", "nee*")) == {"needy"}
    asked = {
        "version('alpha')": "2.1",
        "version('alpha:all', 'none')": {"alpha:all": "2.1", "none": ""},
        "version_cmp('1.0~rc1', '1.0')": -1,
        "latest_version('alpha', 'beta', refresh=False)": {"alpha": "2.10", "beta": ""},
        "list_upgrades(refresh=False)": {"alpha": "2.10"},
        "list_repo_pkgs('gamma')": {"gamma": ["2.10", "2.1", "1.0"]},
        "list_pkgs(removed=True)": {"needy": "1.0"},
        "get_selections('*e*', 'deinstall')": {"deinstall": ["needy"]},
        "owner('/etc/beta.conf')": "beta",
        "file_list('beta')": {"errors": [], "files": ["/etc/beta.conf"]},
    }
    answers = ", ".join(f"salt.pkg.{call}" for call in asked)
    shown = project.apply("s: {test.show_notification: [text: {{ [%s] | json | json }}]}" % answers, "--test")  # noqa: UP031
    assert json.loads(shown.states["s"]["comment"]) == list(asked.values())
    assert project.call("pkg.autoremove") == {"zeta": {"old": "2.10", "new": ""}}
    assert project.call("pkg.hold", "beta")["beta"]["changes"] == {"old": "install", "new": "hold"}
    assert project.call("pkg.upgrade") == {"alpha": {"old": "2.1", "new": "2.10"}}


def test_debconf(project, host):
    project.write({"states/answers": "# a comment\ndemo demo/host string {{ where }}\ndemo demo/host seen false\n"})
    calls = record_calls(host, "debconf-set-selections")
    real = project.converge("""
        demo:
          debconf.set:
            - data:
                demo/secret: {type: password, value: swordfish-9}
                demo/off: {type: boolean, value: 'false'}
                demo/words: {type: string, value: 'two # words \\\\ here'}
        file:
          debconf.set_file: [source: salt://answers, template: jinja, context: {where: db1}]
        """)
    assert real.states["file"]["changes"] == {"demo/host": "db1"}
    assert "swordfish" not in real.stdout + "".join(calls())
    assert {"  demo/host: db1", "* demo/off: false"} < set(host.sh("debconf-show demo").splitlines())
    assert ["demo/off", "boolean", "false"] in project.call("debconf.show", "demo")
    smuggled = project.apply('demo: {debconf.set: [data: {demo/a: {type: string, value: "x\\ndemo demo/b string y"}}]}')
    assert "one line" in smuggled.states["demo"]["comment"]
