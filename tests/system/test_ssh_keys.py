from tests.support.settings import assert_refused

ANN = "AAAAC3NzaC1lZDI1NTE5AAAAIM7EJQbU4HwLLa05REKnMprZE+6jp3HaSR0CjKdJE1oi"
BOB = "AAAAC3NzaC1lZDI1NTE5AAAAIPlJ2zvpcYihy/Inpk7ZK9jiN9iLnXbiVb48YmZsBaEj"


def test_authorized_keys(project, host):
    host.sh(f"""
        su ops -c 'mkdir ~/.ssh; printf "# by hand\\nssh-ed25519 {ANN} old\\nno-pty ssh-ed25519 {BOB}" > ~/.ssh/keys'
        su deploy -c 'mkdir ~/.ssh; ln -s /etc/passwd ~/.ssh/authorized_keys'
    """)
    project.write({"states/team.pub": f"# the team\nssh-ed25519 {ANN} ann\nssh-ed25519 {BOB} bob\n"})
    ran = project.converge(f"""
        new: user.present
        sourced: {{ssh_auth.present: [user: new, source: 'salt://team.pub', options: [no-pty]]}}
        same: {{ssh_auth.present: [name: no-pty ssh-ed25519 {ANN} ann, user: new]}}
        exact:
          ssh_auth.manage: [user: ops, config: '%h/.ssh/keys', ssh_keys: [{ANN} a b], options: ['command="x ssh-y,z"']]
        nobody: {{ssh_auth.absent: [name: {ANN}, user: unknown]}}
    """)
    assert ran.outcomes["same"] == "ok"
    assert ran.states["exact"]["changes"] == {ANN: "Updated", BOB: "Removed"}
    assert host.sh("cat /home/ops/.ssh/keys") == f'# by hand\ncommand="x ssh-y,z" ssh-ed25519 {ANN} a b\n'
    assert host.sh("cd /home/new/.ssh; stat -c %a:%U:%G . *; ssh-keygen -lf * | wc -l").split() == [
        "700:new:new", "600:new:new", "2",
    ]  # fmt: skip
    assert project.call("ssh.auth_keys", "ops", ".ssh/keys")[ANN]["options"] == ['command="x ssh-y,z"']
    assert project.call("ssh.set_auth_key", "new", BOB, "comment=other") == "replace"

    ran = project.apply(f"""
        planted: {{ssh_auth.present: [name: {ANN}, user: deploy]}}
        garbage: {{ssh_auth.present: [name: not-a-key, user: ops]}}
        two-lines: {{ssh_auth.present: [name: {ANN}, user: ops, comment: "a\\nssh-ed25519 {BOB}"]}}
        spaced: {{ssh_auth.present: [name: {ANN}, user: ops, options: [command=a b]]}}
    """)
    assert_refused(ran, {"planted": "link", "garbage": "base64", "two-lines": "one line", "spaced": "outside quotes"})


def test_known_hosts(project, host):
    fingerprint = host.sh("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub").split()[1]
    host.sh(f"""
        printf 'rekeyed ssh-ed25519 {ANN}\\n' > /etc/ssh/ssh_known_hosts; ssh-keygen -qHf /etc/ssh/ssh_known_hosts
        printf 'gone,kept ssh-ed25519 {ANN} note\\n@revoked gone ssh-ed25519 {BOB}\\n' >> /etc/ssh/ssh_known_hosts
    """)
    project.converge(f"""
        rekeyed: {{ssh_known_hosts.present: [key: {BOB}, hash_known_hosts: false]}}
        gone: ssh_known_hosts.absent
        placeholder: {{ssh_known_hosts.present: [user: ops, key: PUBLICKEY, enc: ssh-rsa, fingerprint: 'aa:bb']}}
        ported: {{ssh_known_hosts.present: [user: ops, key: {ANN}, enc: ed25519, port: 2222]}}
        {host.address}: {{ssh_known_hosts.present: [user: deploy, fingerprint: '{fingerprint}']}}
    """)
    assert host.sh("cat /etc/ssh/ssh_known_hosts").splitlines() == [
        f"kept ssh-ed25519 {ANN} note", f"@revoked gone ssh-ed25519 {BOB}", f"rekeyed ssh-ed25519 {BOB}",
    ]  # fmt: skip
    assert ANN in host.sh("ssh-keygen -F '[ported]:2222' -f /home/ops/.ssh/known_hosts")
    (entry,) = project.call("ssh.recv_known_host_entries", host.address)
    assert entry["key"] in host.sh(f"ssh-keygen -F {host.address} -f /home/deploy/.ssh/known_hosts")

    ran = project.apply(f"""
        impostor: {{ssh_known_hosts.present: [name: {host.address}, fingerprint: 'SHA256:other']}}
        silent: {{ssh_known_hosts.present: [name: {host.address}, port: 1]}}
    """)
    assert_refused(ran, {"impostor": "has the fingerprint", "silent": "no host key"})
