"""The renderers that are not Jinja, and what one template leaves for the next."""

import pytest

from tests.support.rendering import Desk


def test_py_imports_salt_and_still_has_the_functions(tmp_path):
    sls = """\
        #!py
        import salt.exceptions
        import salt.loader
        import salt.utils.yaml as yaml
        from salt.utils.dictupdate import update
        from salt.utils.versions import Version

        def run():
            from salt.utils.path import which
            ordered = [Version(text) for text in ("1.9", "1.10rc1", "1.10", "1.10.0.1")]
            return [
                yaml.safe_dump(update({"a": {"b": 1}}, yaml.safe_load("a: {c: 2}"))),
                salt["grains.get"]("os"),
                which("sh"),
                ordered == sorted(reversed(ordered)) and Version("2") == Version("2.0.0"),
            ]
    """
    desk = Desk(tmp_path, {"case.sls": sls})
    assert desk.document().data == ["a: {b: 1, c: 2}\n", "Debian", "answer", True]
    assert desk.calls == [("cmd.which", ["sh"], {})]


@pytest.mark.parametrize(
    ("sls", "words"),
    [
        ("#!py\nimport salt.cloud", "orch does not provide salt.cloud"),
        ("#!py\nimport salt.loader as it; it.minion_mods", "orch does not provide salt.loader.minion_mods"),
        ("#!pyobjects\nTest.nop('a'); Test.nop('a')", "`a` declares test.nop twice"),
        ("#!pyobjects\nfrom salt://absent.sls import x", "there is no file absent.sls"),
        ("#!pyobjects\nimport salt://case.sls", "recursion"),
        ("#!stateconf\n.a: {{ absent }}", "absent"),
    ],
)
def test_a_mistake_has_its_line(tmp_path, sls, words):
    problem = Desk(tmp_path, {"case.sls": sls}).problem()
    assert words in problem.message
    assert problem.line == 2


def test_pyobjects(tmp_path):
    files = {
        "case.sls": """\
            #!pyobjects
            from salt://lib/map.sls import App, note as leave
            import salt://lib/map.sls
            include("other")
            with Pkg.installed(App.package), Service("app", "watch_in"):
                leave(map.App.port)
            SshAuth.absent(extend("key"), user=pillar("who"), require=Pkg("deb"))
        """,
        "lib/map.sls": """\
            #!pyobjects
            class App(Map):
                merge = "app"
                priority = ("os", "id")
                class First:
                    __grain__ = "id"
                    __match__ = "web1"
                    package = "deb"
                class Debian:
                    __grain__ = "os"
                    package = "weaker"
                    port = 1
                class RedHat:
                    package = "rpm"
            def note(text):
                File.managed("/note", contents=text)
            Test.nop("dropped")
        """,
    }
    assert Desk(tmp_path, files, {"app": {"port": 2}, "who": "me"}).document().data == {
        "include": ["other"],
        "deb": {"pkg.installed": []},
        "/note": {"file.managed": [{"contents": 2}, {"require": [{"pkg": "deb"}]}, {"watch_in": [{"service": "app"}]}]},
        "extend": {"key": {"ssh_auth.absent": [{"require": [{"pkg": "deb"}]}, {"user": "me"}]}},
    }


def test_python_is_never_run_from_a_text(tmp_path):
    desk = Desk(tmp_path)
    assert "only files of the tree" in desk.problem(lambda: desk.renderer.string("#!pyobjects\n", "text")).message


def test_stateconf(project, scratch):
    web = f"""\
        #!stateconf -os
        include: [.piped]
        .conf:
          stateconf.set: [port: 80, who: me]
        # --- end of state config ---
        .file:
          file.managed: [name: {scratch}/out, contents: '{{{{ conf.port }}}} {{{{ conf.who }}}} {{{{ sls_dir }}}}']
    """
    project.write({"states/app/web.sls": web, "states/app/piped.sls": "#!jinja|yaml|stateconf -pG\n.x: test.nop"})
    ran = project.converge("""\
        #!stateconf yaml . jinja
        include: [app.web]
        extend:
          app.web::conf: {stateconf.set: [port: 81]}
        .local: {test.nop: [require: [stateconf: app.web::goal]]}
        plain: test.nop
    """)
    web_states = [f"app.web::{name}" for name in ("start", "conf", "file", "goal")]
    assert list(ran.states) == ["app.piped::x", *web_states, "plain", "case::local", "case::goal"]
    assert ran.states["case::local"]["name"] == "local"
    assert (scratch / "out").read_text() == "81 me app\n"


def test_a_change_to_what_pillar_get_gave_is_seen_later(tmp_path):
    desk = Desk(tmp_path, pillar={"app": {"a": {}, "b": {}, "c": {}}})
    desk.text("""
        {% do salt['pillar.get']('app:a').update(k=1) %}
        {% do salt['config.get']('app:b').update(k=2) %}
        {% do salt['pillar.get']('app', {'own': 0}, merge=True).c.update(k=3) %}
    """)
    assert desk.text("{{ salt['pillar.get']('app') }}") == "{'a': {'k': 1}, 'b': {'k': 2}, 'c': {'k': 3}}"


def test_get_template(project, scratch):
    project.write({"states/t": "{{ word }} {{ other }} é\n"})
    words = ["salt://t", f"{scratch}/new/out", "makedirs=True", "word=a", "context={other: b}"]
    assert project.on_hosts("call", "--test", "cp.get_template", *words).code == 2
    assert not list(scratch.iterdir())
    assert project.call("cp.get_template", *words) == f"{scratch}/new/out"
    assert (scratch / "new/out").read_text() == "a b é\n"


def test_file_templates_see_grains_that_earlier_states_set(project, host):
    project.write(
        {
            "states/t": "{{ grains.get('role') }} {{ salt['grains.get']('rack') }} {{ 'ipv4' in grains }}",
            "states/all": "{{ (grains | yaml | load_yaml).rack }} {{ (grains | json | load_json).role }}",
        }
    )
    ran = project.apply("""
        /tmp/a: {file.managed: [source: 'salt://t', template: jinja]}
        role: {grains.present: [value: web]}
        /tmp/b: {file.managed: [source: 'salt://t', template: jinja]}
        'echo rack: 7 >> /etc/salt/grains': {cmd.run: [reload_grains: true]}
        /tmp/c: {file.managed: [source: 'salt://t', template: jinja]}
        /tmp/d: {file.managed: [source: 'salt://all', template: jinja]}
    """)
    assert ran.code == 0, ran.host
    texts = [host.sh(f"cat /tmp/{name}").strip() for name in "abcd"]
    assert texts == ["None  True", "web  True", "web 7 True", "7 web"]
