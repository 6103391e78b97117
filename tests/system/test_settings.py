from tests.support.settings import assert_refused, calls, install, stand_in

MARK = "# Lines below here are managed by Salt, do not edit"


def test_crontabs(project, host):
    kept = ["0 0 * * * by-hand", MARK, "A = spaced", "# Note SALT_CRON_IDENTIFIER:kept", "1\t1 * * *  kept  as is"]
    old = "\n".join([*kept, "2 2 * * * adopted", "# SALT_CRON_IDENTIFIER:boot", "@reboot gone", "# the end"])
    host.sh(f"echo '{old}' | crontab -")
    project.write({"states/tab": "0 {{ hour }} * * * whole", "states/bad": "not a crontab\n"})
    ran = project.converge("""
        kept: {cron.present: [name: 'kept  as is', identifier: kept, minute: 1, hour: 1]}
        A: {cron.env_present: [value: spaced]}
        B: {cron.env_present: [value: 5]}
        adopted: {cron.present: [minute: 2, hour: 2, comment: "two\\nlines", commented: true]}
        boot: {cron.absent: [identifier: boot]}
        new: user.present
        chance: {cron.present: [user: new, minute: random, hour: '3:4']}
        daily: {cron.present: [user: new, special: '@daily', identifier: null]}
        salt://tab: {cron.file: [user: ops, template: jinja, context: {hour: 4}]}
    """)
    assert (ran.outcomes["kept"], ran.outcomes["A"]) == ("ok", "ok")
    adopted = ["# two", "# lines SALT_CRON_IDENTIFIER:adopted", "#DISABLED#2 2 * * * adopted"]
    assert host.sh("crontab -l").splitlines() == [*kept[:3], "B=5", *kept[3:], *adopted, "# the end"]
    assert host.sh("crontab -u ops -l") == "0 4 * * * whole\n"
    tab = project.call("cron.list_tab", "new")
    assert tab["crons"][0]["hour"] in "34" and tab["special"][0]["spec"] == "@daily"

    ran = project.apply("""
        lines: {cron.present: [name: "a\\n* * * * * b"]}
        minute: {cron.present: [minute: 61]}
        salt://bad: cron.file
    """)
    assert_refused(ran, {"lines": "one line", "minute": "bad minute", "salt://bad": "bad minute"})
    own = project.apply("own: {cron.present: [user: deploy]}", "-u", "deploy")
    assert own.outcomes == {"own": "changed"} and "* * * * * own" in host.sh("crontab -u deploy -l")


def test_hosts_aliases_sysctl_zone_locale_and_alternatives(project, host):
    stand_in(host, {"newaliases": ""})
    host.sh(r"""
        printf '# caf\351\n127.0.0.1   localhost\n192.0.2.1 one gone # why\n192.0.2.2 moved\n192.0.2.3 a\n' > /etc/hosts
        printf 'list: a,\n  b\nroot: old # note\ngone: x,\n\ty\n' > /etc/aliases
        update-alternatives --install /usr/bin/tool tool /bin/ls 1
    """)
    ran = project.converge("""
        two: {host.present: [ip: [192.0.2.1, '2001:db8::1']]}
        gone: {host.absent: [ip: 192.0.2.1], alias.absent: []}
        moved: {host.present: [ip: 192.0.2.9, clean: true, comment: new]}
        192.0.2.3: {host.only: [hostnames: [b, c]]}
        list: {alias.present: [target: [a, b]]}
        root: {alias.present: [target: ops@example.org]}
        net.ipv4.ip_local_port_range: {sysctl.present: [value: 20000  60000, config: /etc/new/a.conf]}
        net.ipv4.ip_forward: {sysctl.present: [value: true, config: /etc/new/a.conf]}
        Europe/Berlin: timezone.system
        de_DE.utf8: locale.present
        de_DE.UTF-8: locale.system
        low: {alternatives.install: [name: tool, link: /usr/bin/tool, path: /bin/true, priority: 5]}
        high: {alternatives.install: [name: tool, link: /usr/bin/tool, path: /bin/false, priority: 9]}
        chosen: {alternatives.set: [name: tool, path: /bin/true]}
        removed: {alternatives.remove: [name: tool, path: /bin/ls]}
    """)
    assert ran.outcomes["list"] == "ok" and calls(host) == ["newaliases "] * 2
    assert (host.disk / "etc/hosts").read_bytes() == (
        b"# caf\xe9\n127.0.0.1\t\tlocalhost\n192.0.2.1\t\tone two\t\t# why\n192.0.2.3\t\tb c\n"
        b"2001:db8::1\t\ttwo\n192.0.2.9\t\tmoved\t\t# new\n"
    )
    assert host.sh("cat /etc/aliases") == "list: a,\n  b\nroot: ops@example.org # note\n"
    assert host.sh("sysctl -n net.ipv4.ip_forward net.ipv4.ip_local_port_range").split() == ["1", "20000", "60000"]
    assert host.sh("date -d @0 +%Z; cat /etc/timezone").split() == ["CET", "Europe/Berlin"]
    assert host.sh(". /etc/default/locale; export LANG; date -d @0 +%A") == "Donnerstag\n"
    assert project.call("alternatives.show_current", "tool") == "/bin/true"
    assert project.call("alternatives.auto", "tool") == "/bin/false"

    ran = project.apply("""
        address: {host.present: [ip: 300.1.1.1]}
        value: {sysctl.present: [name: net.ipv4.tcp_fin_timeout, value: soon, config: /etc/new/a.conf]}
        Mars/Olympus: timezone.system
        xx_XX.UTF-8: locale.present
        choice: {alternatives.set: [name: tool, path: /bin/cat]}
    """)
    causes = {"address": "not an IP address", "value": "Invalid argument", "choice": "not a choice"}
    assert_refused(ran, causes | {"Mars/Olympus": "no time zone", "xx_XX.UTF-8": "no locale"})
    assert "soon" not in host.sh("cat /etc/new/a.conf")


def test_mounts_and_file_systems(project, host):
    install(host, "e2fsprogs")
    host.sh("""
        cd /srv; mkdir a b grown shown; mount -t tmpfs same a; mount -t tmpfs same b; truncate -s 8M disk
        mount -t tmpfs -o size=1m,noexec other grown; echo kept > grown/file; echo '# by hand' > /etc/fstab
    """)
    ran = project.converge("""
        /srv/new folder: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, opts: 'size=1m,nosuid,mode=700']}
        /srv/grown: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: [size=2m, exec], persist: false]}
        /srv/bound: {mount.mounted: [device: /srv/shown, fstype: none, opts: 'bind,ro', mkmnt: true]}
        /srv/a: {mount.unmounted: [device: same]}
        /srv/b: {mount.unmounted: [device: another]}
        later: {mount.fstab_present: [fs_file: /srv/later, fs_vfstype: tmpfs, mount: false]}
        /srv/disk: blockdev.formatted
    """)
    assert ran.states["/srv/new folder"]["changes"] == {"folder": "/srv/new folder", "mount": True, "persist": "new"}
    active = project.call("mount.active")
    assert "/srv/a" not in active and "/srv/b" in active and "ro" in active["/srv/bound"]["opts"]
    assert "size=2048k" in active["/srv/grown"]["superopts"] and "noexec" not in active["/srv/grown"]["opts"]
    assert host.sh("cat /srv/grown/file; findmnt -sno TARGET").splitlines() == [
        "kept", "/srv/new folder", "/srv/bound", "/srv/later",
    ]  # fmt: skip

    ran = project.apply("""
        poke: test.succeed_with_changes
        /srv/grown: {mount.mounted: [device: tmpfs, fstype: tmpfs, persist: false, watch: [poke]]}
        /srv/new folder: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: size=1m]}
        later: {mount.fstab_absent: [fs_file: /srv/later/]}
        /srv/disk: {mount.fstab_present: [fs_file: /srv/d, fs_vfstype: ext4, mount_by: uuid, mount: false]}
    """)
    assert set(ran.outcomes.values()) == {"changed"}
    assert "nosuid" not in host.sh("findmnt '/srv/new folder'")
    assert (
        host.sh("findmnt -sno SOURCE /srv/d").strip() == "UUID=" + host.sh("blkid -o value -s UUID /srv/disk").strip()
    )

    before = host.sh("cat /etc/fstab")
    ran = project.apply("""
        /srv/a: {mount.mounted: [device: x, fstype: tmpfs, opts: nonsense=1]}
        /srv/b: {mount.mounted: [device: /dev/nothing, fstype: ext4]}
        /srv/c: {mount.mounted: [device: x, fstype: tmpfs]}
        /srv/disk: {blockdev.formatted: [fs_type: ext2]}
    """)
    assert_refused(ran, {"/srv/a": "bad option", "/srv/b": "does not exist", "/srv/c": "mkmnt", "/srv/disk": "force"})
    assert host.sh("mountpoint -q /srv/b; cat /etc/fstab") == before


def test_kernel_modules_and_swap_with_stand_ins(project, host):
    """Test hosts share their kernel, so the files in which it reports are covered with plain ones."""
    host.sh("""
        mount -t tmpfs none /sys; mkdir -p /sys/module/old /lib/modules/$(uname -r); touch /sys/module/old/initstate
        echo kernel/fs/in-built.ko > /lib/modules/$(uname -r)/modules.builtin; echo old > /etc/modules
        echo Filename > /srv/swaps; [ ! -e /proc/swaps ] || mount --bind /srv/swaps /proc/swaps
    """)
    loading = "mkdir /sys/module/$(echo $1 | tr - _) && touch /sys/module/$(echo $1 | tr - _)/initstate"
    stand_in(host, {"modprobe": f'if [ "$1" = -r ]; then rm -r /sys/module/$2; else {loading}; fi'})
    stand_in(host, {"swapon": 'echo "$2 file 1 0 -2" >> /srv/swaps'})
    project.converge("""
        new: {kmod.present: [mods: [br-netfilter, in_built], persist: true]}
        old: {kmod.absent: [persist: true]}
    """)
    assert host.sh("cat /etc/modules").split() == ["#old", "br-netfilter", "in_built"]
    assert project.apply("/srv/swapfile: mount.swap").outcomes == {"/srv/swapfile": "changed"}
    assert calls(host) == ["modprobe br-netfilter", "modprobe -r old", "swapon -- /srv/swapfile"]
    assert host.sh("tail -1 /etc/fstab").split() == ["/srv/swapfile", "none", "swap", "defaults", "0", "0"]
