"""SELinux needs a kernel that test hosts lack, and RabbitMQ is slow to start. Scripts print what their tools print."""

from tests.support.settings import calls, stand_in

SEMANAGE = """case "$*" in
    'boolean -l -n') echo 'web_connect   (off  ,  off)  Let it (the server) connect'; echo 'web_home (on   ,   on)  x';;
    'fcontext -l -n'*) echo '/srv/old(/.*)?    all files    system_u:object_r:var_t:s0 ';;
    'port -l -n'*) echo 'http_port_t    tcp    80, 443, 8000-8010';;
esac"""
RABBITMQCTL = """case "$*" in
    *list_users) echo '[{"user": "old", "tags": ["administrator"]}, {"user": "gone", "tags": []}]';;
    *list_vhosts) echo '[{"name": "/"}]';;
    *list_user_permissions*) echo '[{"vhost": "/", "configure": "", "write": "", "read": ".*"}]';;
    authenticate_user*) exit 65;;
    add_user*|change_password*) cat >> /srv/input;;
esac"""


def test_selinux(project, host):
    host.sh("mkdir -p /etc/selinux; echo SELINUX=disabled > /etc/selinux/config")
    relabel = "echo 'Relabeled /srv/a b from u:r:old_t:s0 to u:r:new_t:s0'"
    stand_in(
        host, {"semanage": SEMANAGE, "setsebool": "", "semodule": "echo '100 web pp disabled'", "restorecon": relabel}
    )
    ran = project.apply("""
        permissive: selinux.mode
        booleans: {selinux.boolean: [booleans: [web_connect, web_home], value: true, persist: true]}
        web: selinux.module
        same: {selinux.fcontext_policy_present: [name: '/srv/old(/.*)?', sel_type: var_t]}
        /srv/new: {selinux.fcontext_policy_present: [sel_type: web_t, filetype: d]}
        /srv/old(/.*)?: selinux.fcontext_policy_absent
        /srv: {selinux.fcontext_policy_applied: [recursive: true]}
        tcp/443: {selinux.port_policy_present: [sel_type: http_port_t]}
        tcp/80: {selinux.port_policy_present: [sel_type: other_t]}
    """)
    assert [id_ for id_, word in ran.outcomes.items() if word != "changed"] == ["same", "tcp/443"]
    assert [call for call in calls(host) if " -n" not in call and "--list" not in call] == [
        "setsebool -P web_connect=on",
        "semodule --enable web",
        "semanage fcontext -a -f d -t web_t -- /srv/new",
        "semanage fcontext -d -f a -- /srv/old(/.*)?",
        "restorecon -v -F -R -- /srv",
        "semanage port -m -t other_t -p tcp 80",
    ]
    assert ran.states["/srv"]["changes"] == {"/srv/a b": {"old": "u:r:old_t:s0", "new": "u:r:new_t:s0"}}
    assert host.sh("cat /etc/selinux/config") == "SELINUX=permissive\n"
    assert project.call("selinux.setsebool", "boolean=web_home", "value=off") is True
    assert calls(host)[-1] == "setsebool web_home=off"


def test_rabbitmq(project, host):
    stand_in(host, {"rabbitmqctl": RABBITMQCTL})
    ran = project.apply("""
        /: rabbitmq_vhost.present
        new: {rabbitmq_user.present: [password: first-secret, tags: a b, perms: [{/: [x, y, z]}]]}
        old: {rabbitmq_user.present: [password: second-secret, tags: [administrator], perms: [{/: ['', '', '.*']}]]}
        gone: rabbitmq_user.absent
    """)
    assert [call.partition(" ")[2] for call in calls(host) if "list_" not in call] == [
        "add_user -- new",
        "set_user_tags -- new a b",
        "set_permissions --vhost=/ -- new x y z",
        "authenticate_user -- old",
        "change_password -- old",
        "delete_user -- gone",
    ]
    assert host.sh("cat /srv/input").split() == ["first-secret", "second-secret"] and "-secret" not in ran.stdout
