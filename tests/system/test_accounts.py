from pathlib import Path

import pytest

from tests.support.settings import assert_refused, calls, stand_in

PYTHONS = Path.home() / ".pyenv/versions"


def test_accounts_are_made_changed_and_removed(project, host):
    host.sh("useradd -m -G adm,staff -p '$6$old$hash' old; useradd -m mover; useradd -m leaver; groupadd -U ops gone")
    ran = project.converge("""
        team: {group.present: [gid: 3000, members: [ops]]}
        more: {group.present: [name: team, addusers: [ops]]}
        new:
          user.present:
            - {uid: 2001}
            - {groups: [sudo]}
            - {optional_groups: [adm, nothing]}
            - {fullname: Zoë Example}
            - {password: $6$salt$secrethash}
            - {password_lock: true}
            - {maxdays: 60}
            - {date: 19000}
        again: {user.present: [name: new, uid: 2001, gid: new, password_lock: true]}
        member: {group.present: [name: sudo, addusers: [new]]}
        renumbered: {group.present: [name: deploy, gid: 3100]}
        deploy: {user.present: [gid: deploy, groups: []]}
        service: {user.present: [system: true, createhome: false, gid: team, groups: [team]]}
        old: {user.present: [groups: [adm, sudo], shell: /bin/bash, empty_password: true, workphone: 555]}
        mover: {user.present: [home: /srv/mover, persist_home: true, gid: users, allow_gid_change: true]}
        leaver: {user.absent: [purge: true]}
        its-group: {group.absent: [name: leaver]}
        gone: group.absent
    """)
    assert [id_ for id_, word in ran.outcomes.items() if word == "ok"] == [
        "more",
        "again",
        "member",
        "deploy",
        "its-group",
    ]
    assert "secrethash" not in ran.stdout
    assert ran.states["leaver"]["changes"] == {"leaver": "removed", "leaver group": "removed"}
    assert host.sh("getent shadow new old | cut -d: -f2,5; getent shadow new | cut -d: -f3").split() == [
        "!$6$salt$secrethash:60", ":99999", "19000",
    ]  # fmt: skip
    assert host.sh("id -Gn new; id -Gn old; id -Gn mover; id -gn service").splitlines() == [
        "new adm sudo", "old adm sudo", "users mover", "team",
    ]  # fmt: skip
    assert host.sh("ls -d /home/* /srv/mover/.profile").split()[2:] == ["/home/old", "/home/ops", "/srv/mover/.profile"]
    assert project.call("group.info", "team")["members"] == ["ops"]
    assert project.call("user.info", "new")["fullname"] == "Zoë Example"
    assert project.call("user.chgroups", "old", "staff", "append=true") is True
    assert project.call("user.list_groups", "old") == ["adm", "old", "staff", "sudo"]

    ran = project.apply("""
        option: {user.present: [name: --help]}
        injected: {user.present: [name: ops, password: "x\\nroot:y"]}
        comma: {user.present: [name: ops, fullname: 'Example, Ann']}
        uid: {user.present: [name: ops, uid: 4000]}
        taken: {user.present: [uid: 2001]}
        group: {user.present: [groups: [nothing]]}
        both: {group.present: [members: [ops], addusers: [deploy]]}
        primary: {group.absent: [name: ops]}
    """)
    causes = {"option": "cannot be the name", "injected": "line break", "comma": "`fullname`", "both": "`members`"}
    causes |= {"uid": "allow_uid_change", "taken": "belongs to new", "group": "nothing", "primary": "primary group"}
    assert_refused(ran, causes)


@pytest.mark.parametrize("version", ["3.6", "3.13"])
def test_a_clear_password_is_hashed_once_and_stays_out_of_arguments(project, host, version):
    python = next(PYTHONS.glob(f"{version}.*/bin/python3"), None) or pytest.skip(f"needs Python {version} from pyenv")
    stand_in(host, {name: f'exec /usr/sbin/{name} "$@"' for name in ("useradd", "usermod", "chpasswd")})
    ran = project.converge(
        """
        new: {user.present: [password: pässword, hash_password: true, fullname: Zoë]}
        ops: {user.present: [password: ops-password, hash_password: true, password_lock: false]}
        """,
        "--python",
        python,
    )
    assert ran.outcomes == {"new": "changed", "ops": "ok"}
    assert calls(host) == ["useradd -m -c Zoë new", "chpasswd -e"]
    assert host.sh("""perl -e '$h = (getpwnam "new")[1]; print crypt("pässword", $h) eq $h'""") == "1"


def test_busybox_tools_are_used_without_useradd(project, host):
    host.sh("mkdir /srv/real; mv /usr/sbin/useradd /usr/sbin/usermod /srv/real")
    last = "for name; do :; done"
    stand_in(
        host,
        {
            "adduser": f'{last}; /srv/real/useradd -N -m "$name"',
            "addgroup": f'{last}; case $1 in -*) groupadd "$name";; *) gpasswd -a "$@";; esac',
            "deluser": f'{last}; userdel "$name"',
        },
    )
    ran = project.apply("""
        app: {user.present: [system: true, shell: /bin/sh, groups: [adm]]}
        deploy: {user.absent: [purge: true]}
        ops: {user.present: [shell: /bin/sh]}
    """)
    assert calls(host) == [
        "addgroup -S app",
        "adduser -D -g  -G app -s /bin/sh -S app",
        "addgroup app adm",
        "deluser --remove-home deploy",
    ]
    assert "install the package shadow" in ran.states["ops"]["comment"]
