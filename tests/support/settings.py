"""What the tests of accounts and system settings share."""

import shlex

from tests.support import lab


def install(host, *packages):
    lab.offer(*packages)
    options = "-qqy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io"
    host.sh(f"apt-get -qq update; DEBIAN_FRONTEND=noninteractive apt-get {options} install {' '.join(packages)}")


def stand_in(host, programs):
    """Small scripts in place of programs that cannot run on a test host. Each call is noted in /srv/calls."""
    for name, body in programs.items():
        script = f'#!/bin/sh\necho "{name} $*" >> /srv/calls\n{body}\n'
        host.sh(f"printf %s {shlex.quote(script)} > /usr/local/sbin/{name}; chmod +x /usr/local/sbin/{name}")
    host.sh("touch /srv/calls; chmod 666 /srv/calls")


def calls(host):
    return host.sh("cat /srv/calls; : > /srv/calls").splitlines()


def assert_refused(ran, causes):
    """Each state failed, changed nothing, and named its cause."""
    assert set(ran.states) == set(causes)
    for id_, cause in causes.items():
        state = ran.states[id_]
        assert (state["result"], state["changes"]) == (False, {}) and cause in state["comment"], state
