from tests.support.repositories import apt_repository, deb, put

SIGN_AND_SERVE = """
    export GNUPGHOME=/root/gpg; mkdir -p -m 700 $GNUPGHOME /opt/www/pks; cd /opt; : > /etc/apt/sources.list
    for name in a b c d; do
      gpg -q --batch --passphrase '' --quick-gen-key $name@example.test ed25519 sign never 2> /dev/null
      gpg -q -u $name@example.test --clearsign -o $name/InRelease $name/Release
      gpg -a --export $name@example.test > www/$name.asc
    done
    cat www/c.asc www/d.asc > www/pks/lookup; gpgconf --kill all
    python3 -m http.server -b 127.0.0.1 -d www 11371 > /var/log/www 2>&1 &
    until ss -ltn | grep -q 11371; do sleep 0.05; done
    gpg --with-colons -k | awk -F: '$1 == "fpr" {print $10}'
"""
STANZAS = """\
# The distribution
Types: deb deb-src
URIs: file:/opt/distro
Suites: stable updates
Components: main
Signed-By: /usr/share/keyrings/distro.gpg

Types: deb
URIs:   file:/opt/untouched
Suites: stable
Components: main contrib
Architectures: amd64 i386
"""


def test_keys_reach_real_apt(project, host):
    for name in "abcd":
        apt_repository(host, [deb(f"from-{name}")], f"/opt/{name}")
    fingerprints = dict(zip("abcd", host.sh(SIGN_AND_SERVE).split(), strict=True))
    project.write({"states/b.asc": host.sh("cat /opt/www/b.asc")})
    project.converge(f"""
        {{% import_text 'b.asc' as key %}}
        url:
          pkgrepo.managed:
            - name: deb [signed-by=/etc/apt/keys/a.gpg] copy:/opt/a ./
            - file: /etc/apt/sources.list.d/a.list
            - key_url: http://127.0.0.1:11371/a.asc
        text:
          pkgrepo.managed:
            - name: deb copy:/opt/b ./
            - file: /etc/apt/sources.list.d/b.sources
            - signedby: /etc/apt/keyrings/b.asc
            - key_text: {{{{ key | json }}}}
        id:
          pkgrepo.managed: [name: 'deb copy:/opt/c ./', keyid: '{fingerprints["c"][-16:]}', keyserver: 127.0.0.1]
        packages:
          pkg.installed: [pkgs: [from-a, from-b, from-c]]
        """)
    assert host.sh("grep -c GET /var/log/www") == "2\n"  # none in the dry run or in the second
    ran = project.apply(f"""
        not-a-key: {{pkgrepo.managed: [name: 'deb copy:/opt/e ./', key_url: 'http://127.0.0.1:11371/']}}
        other-key: {{pkgrepo.managed: [name: 'deb copy:/opt/e ./', keyid: '{"AB" * 20}', keyserver: 127.0.0.1]}}
        gone: {{pkgrepo.absent: [name: 'deb copy:/opt/c ./', keyid: '{fingerprints["c"]}']}}
        only-the-asked-key-was-trusted: {{pkgrepo.managed: [name: 'deb copy:/opt/d ./']}}
        """)
    assert list(ran.outcomes.values()) == ["failed", "failed", "changed", "failed"]
    assert "NO_PUBKEY" in ran.states["only-the-asked-key-was-trusted"]["comment"]
    assert (
        host.sh("cat /etc/apt/sources.list; ls /etc/apt/trusted.gpg.d | grep -v ^debian", False)
        == "deb copy:/opt/d ./\n"
    )

    project.write({"roster": f"h1: {{host: {host.address}, grains: {{os: Ubuntu, oscodename: noble}}}}"})
    key = f"keyid: '{fingerprints['d']}', keyserver: 127.0.0.1"
    project.converge(f"p: {{pkgrepo.managed: [ppa: o/n, {key}, refresh: false]}}")
    listed = "cat /etc/apt/sources.list.d/o-n-noble.list"
    assert host.sh(listed) == "deb https://ppa.launchpadcontent.net/o/n/ubuntu noble main\n"
    project.converge("p: {pkgrepo.absent: [ppa: o/n, refresh: false]}")
    assert host.sh(listed, check=False) == ""


def test_sources_are_edited_where_they_are(project, host):
    lines = "# deb is a word\ndeb  file:/opt/x  stable main contrib # mine\n"
    lines += "#deb file:/opt/off stable main\ndeb file:/opt/y s a b"
    put(host, "/etc/apt", {"sources.list": lines, "sources.list.d/distro.sources": STANZAS})
    real = project.converge("""
        {% for id, function, line in [
            ('same', 'managed', 'deb file:/opt/x/ stable contrib main'),
            ('same-stanza', 'managed', 'deb [arch=i386,amd64] file:/opt/untouched stable main contrib'),
            ('enabled', 'managed', 'deb file:/opt/off stable main'),
            ('component', 'absent', 'deb file:/opt/y s a'),
            ('added', 'managed', 'deb file:/opt/new ./'),
            ('widened', 'managed', 'deb file:/opt/distro stable main extra'),
            ('dropped', 'absent', 'deb-src file:/opt/distro updates main')] %}
        {{ id }}: {pkgrepo.{{ function }}: [name: '{{ line }}', refresh: false]}
        {% endfor %}
        """)
    assert [id_ for id_, outcome in real.outcomes.items() if outcome == "ok"] == ["same", "same-stanza"]
    assert real.states["widened"]["changes"]["comps"] == {"old": ["main"], "new": ["main", "extra"]}
    expected = lines.replace("#deb", "deb").replace("s a b", "s b") + "\ndeb file:/opt/new ./\n"
    assert host.sh("cat /etc/apt/sources.list") == expected
    text = host.sh("cat /etc/apt/sources.list.d/distro.sources")
    assert text.startswith("# The distribution\n") and text.endswith(STANZAS.partition("\n\n")[2])
    assert text.count("Signed-By: /usr/share/keyrings/distro.gpg") == 3
    targets = "apt-get indextargets --no-release-info --format '$(SITE) $(RELEASE) $(COMPONENT) $(CREATED_BY)'"
    assert host.sh(f"{targets} | grep distro | grep -v Transl | sort -u | cut -d' ' -f2-").splitlines() == [
        *("stable extra Packages", "stable main Packages", "stable main Sources", "updates main Packages")
    ]
