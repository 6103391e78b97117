from tests.support.settings import assert_refused, install


def test_iptables(project, host):
    install(host, "iptables")
    host.sh("iptables -N OLD; iptables -A OLD -j DROP; iptables -A FORWARD -s 192.0.2.9 -j DROP")
    project.converge("""
        WEB: iptables.chain_present
        OLD: iptables.chain_absent
        web:
          iptables.append:
            - {jump: ACCEPT}
            - {chain: WEB}
            - {dports: [80, 443]}
            - {proto: tcp}
            - {source: '! 192.0.2.0/24'}
            - {comment: 'it is "the" web; $x'}
        first: {iptables.insert: [chain: WEB, position: 1, match: state, connstate: NEW, if: eth0, jump: RETURN]}
        several:
          iptables.append:
            - chain: FORWARD
            - rules: [{jump: WEB, source: 192.0.2.1}, {reject-with: tcp-reset, jump: REJECT, protocol: tcp}]
        gone: {iptables.delete: [chain: FORWARD, source: 192.0.2.9, jump: DROP]}
        nothing: {iptables.flush: [chain: OUTPUT]}
        policy: {iptables.set_policy: [chain: FORWARD, policy: DROP, save: true]}
    """)
    assert host.sh("iptables -F; iptables-restore /etc/iptables/rules.v4; iptables -S").splitlines()[1:] == [
        "-P FORWARD DROP",
        "-P OUTPUT ACCEPT",
        "-N WEB",
        "-A FORWARD -s 192.0.2.1/32 -j WEB",
        "-A FORWARD -p tcp -j REJECT --reject-with tcp-reset",
        "-A WEB -i eth0 -m state --state NEW -j RETURN",
        "-A WEB ! -s 192.0.2.0/24 -p tcp -m multiport --dports 80,443 "
        r'-m comment --comment "it is \"the\" web; $x" -j ACCEPT',
    ]
    ran = project.apply("""
        typo: {iptables.append: [chain: WEB, jupm: DROP]}
        WEB: iptables.chain_absent
    """)
    assert_refused(ran, {"typo": "--jupm", "WEB": "still leads"})


def test_firewalld(project, systemd_host):
    install(systemd_host, "firewalld", "netbase")
    systemd_host.sh("systemctl start firewalld")
    sls = """
        app: {firewalld.service: [ports: [9000/tcp]]}
        edge:
          firewalld.present:
            - {ports: [443/tcp, 53/udp]}
            - {services: [app]}
            - {port_fwd: ['80:8080:tcp']}
            - {rich_rules: ['rule family=ipv4 source address=192.0.2.0/24 accept']}
            - {prune_rich_rules: true}
    """
    assert set(project.apply(sls).outcomes.values()) == {"changed"}
    assert set(project.apply().outcomes.values()) == {"ok"}
    live = systemd_host.sh("firewall-cmd --info-zone=edge")
    assert all(part in live for part in ("443/tcp 53/udp", "services: app", "toport=8080", 'address="192.0.2.0/24"'))
    ran = project.apply("edge: {firewalld.present: [ports: [443/tcp], prune_ports: true]}", "--test")
    assert ran.states["edge"]["changes"] == {"ports": {"old": ["443/tcp", "53/udp"], "new": ["443/tcp"]}}
