import os
import time


def test_what_counts_as_success(project):
    states = project.apply("""
        fails: {cmd.run: [name: 'echo out; echo err >&2; exit 3']}
        code: {cmd.run: [name: exit 3, success_retcodes: [3]]}
        stdout: {cmd.run: [name: 'echo already there; exit 1', success_stdout: [already]]}
        stderr: {cmd.run: [name: 'echo exists >&2; exit 1', success_stderr: exists]}
        hidden: {cmd.run: [name: echo word, hide_output: true]}
        slow: {cmd.run: [name: 'echo begun; sleep 60', timeout: 0.2]}
        slow-ignored: {cmd.run: [name: sleep 60, timeout: 0.1, ignore_timeout: true]}
        no-folder: {cmd.run: [name: 'true', cwd: /no/such/folder]}
        bad-umask: {cmd.run: [name: 'true', umask: 89]}
        bad-env: {cmd.run: [name: 'true', env: A=1]}
    """).states
    passed = [id_ for id_, state in states.items() if state["result"]]
    assert passed == ["code", "stdout", "stderr", "hidden", "slow-ignored"]
    assert [states["fails"]["changes"][key] for key in ("retcode", "stdout", "stderr")] == [3, "out", "err"]
    assert states["hidden"]["changes"]["stdout"] == ""
    assert states["slow"]["changes"]["stdout"] == "begun"
    assert "/no/such/folder does not exist" in states["no-folder"]["comment"]
    assert "not an octal umask" in states["bad-umask"]["comment"]


def test_surroundings(project, scratch):
    states = project.apply(f"""
        SET: {{environ.setenv: [value: earlier]}}
        home: {{cmd.run: [name: pwd]}}
        all:
          cmd.run:
            - name: echo "$PWD|$A|$SET|$LC_MESSAGES|$(umask)|${{PATH%%:*}}|$(cat)"
            - cwd: {scratch}
            - env: [A: $HOME]
            - umask: 027
            - prepend_path: /first
            - stdin: fed
        unset: {{environ.setenv: [name: SET, value: false, false_unsets: true]}}
        gone: {{cmd.run: [name: 'echo "${{SET-gone}}"']}}
    """).states
    assert states["home"]["changes"]["stdout"] == str(project.home)
    assert states["all"]["changes"]["stdout"] == f"{scratch}|$HOME|earlier|C|0027|/first|fed"
    assert states["gone"]["changes"]["stdout"] == "gone"


def test_stateful_commands_say_what_they_did(project, scratch):
    real = project.apply(f"""
        silent: {{cmd.run: [name: 'true', stateful: true]}}
        pairs: {{cmd.run: [name: "echo work; echo changed=yes comment=did-it n=a=b", stateful: true]}}
        json: {{cmd.run: [name: "echo '{{\\"changed\\": false, \\"comment\\": \\"fine\\"}}'", stateful: true]}}
        words: {{cmd.run: [name: echo just words, stateful: true]}}
        rehearsed: {{cmd.run: [name: 'echo x >> {scratch}/ran', stateful: [test_name: echo changed=no]]}}
    """)
    assert list(real.outcomes.values()) == ["ok", "changed", "ok", "failed", "ok"]
    pairs = real.states["pairs"]
    assert (pairs["comment"], pairs["changes"]["stdout"], pairs["changes"]["n"]) == ("did-it", "work", "a=b")
    assert project.apply(None, "--test").outcomes["rehearsed"] == "ok"
    assert (scratch / "ran").read_text() == "x\n"


def test_scripts(project, scratch):
    project.write(
        {
            "states/args.sh": '#!/bin/sh -e\necho "$0" "$#" "$2"\n',
            "states/plain": "echo {{ n }}\n",
            "states/later.sh": f"#!/bin/sh\nsleep 0.1\necho done > {scratch}/later\n",
        }
    )
    states = project.apply("""
        args: {cmd.script: [source: 'salt://args.sh', args: "one '$two words'"]}
        salt://args.sh a b: cmd.script
        template: {cmd.script: [source: 'salt://plain', template: jinja, context: {n: 3}]}
        background: {cmd.script: [source: 'salt://later.sh', bg: true]}
        absent: {cmd.script: [source: 'salt://absent.sh']}
    """).states
    path, said = states["args"]["changes"]["stdout"].split(" ", 1)
    assert said == "2 $two words"
    assert path.endswith("/args.sh") and not os.path.exists(os.path.dirname(path))
    assert states["salt://args.sh a b"]["changes"]["stdout"].endswith(" 2 b")
    assert states["template"]["changes"]["stdout"] == "3"
    assert states["absent"]["result"] is False and "absent.sh" in states["absent"]["comment"]
    patience = time.monotonic() + 20
    while not (scratch / "later").exists() and time.monotonic() < patience:
        time.sleep(0.02)
    assert (scratch / "later").exists()


def test_another_user_gets_a_login_and_scripts_need_no_usable_tmp(project, host):
    host.sh("""
        useradd -m -G adm ann; echo 'echo noise; export FROM_PROFILE=yes' >> /home/ann/.profile
        mount -t tmpfs -o ro tmpfs /tmp
        for folder in /var/tmp /dev/shm; do mount -t tmpfs -o noexec tmpfs $folder; done
    """)
    project.write({"states/who.sh": '#!/bin/sh\necho "$(id -Gn) $PWD $FROM_PROFILE"\n'})
    states = project.apply("""
        script: {cmd.script: [source: 'salt://who.sh', runas: ann, shell: /bin/sh]}
        guarded: {cmd.run: [name: 'false', runas: ann, unless: test "$FROM_PROFILE" = yes]}
        group: {cmd.run: [name: id -gn, runas: ann, group: adm]}
        nobody-known: {cmd.run: [name: 'true', runas: zed]}
    """).states
    assert states["script"]["changes"]["stdout"] == "ann adm /home/ann yes"
    assert states["guarded"]["result"] is True
    assert states["group"]["changes"]["stdout"] == "adm"
    assert states["nobody-known"]["comment"] == "the user zed does not exist"
    assert host.sh("find /tmp /var/tmp /dev/shm /run -name who.sh").strip() == ""


def test_a_failed_command_fails_the_call(project):
    failed = project.on_hosts("call", "cmd.run", "echo a | tr a b; echo c >&2; exit 4")
    assert (failed.code, failed.host["return"]) == (2, "b\nc")
    ignored = project.on_hosts("call", "cmd.retcode", "exit 4", "ignore_retcode=True")
    assert (ignored.code, ignored.host["return"]) == (0, 4)


def test_module_run_in_both_syntaxes(project, scratch):
    sls = f"""
        new:
          module.run:
            - file.write: [{scratch}/new, one]
            - file.append:1: [path: {scratch}/new, args: [two]]
            - cmd.exec_code: [sh, echo code]
        old: {{module.run: [name: file.write, path: {scratch}/old, args: [a, b]]}}
        no-shell: {{module.run: [name: cmd.run, cmd: echo $HOME]}}
        shell: {{module.run: [name: cmd.run, cmd: echo a | tr a b, kwargs: {{python_shell: true}}]}}
        'false': {{module.run: [test.false: []]}}
        retcode: {{module.run: [name: cmd.run_all, cmd: 'false']}}
        arguments: {{module.run: [file.search: []]}}
        fires: {{module.wait: [name: cmd.which, cmd: sh, watch: [module: old]]}}
        waits: {{module.wait: [name: test.false]}}
    """
    project.apply(sls, "--test")
    assert not list(scratch.iterdir())
    real = project.apply(sls)
    assert list(real.outcomes.values()) == ["changed"] * 4 + ["failed"] * 3 + ["changed", "ok"]
    assert ((scratch / "new").read_text(), (scratch / "old").read_text()) == ("one\ntwo\n", "a\nb\n")
    assert real.states["new"]["changes"]["cmd.exec_code"] == "code"
    assert [real.states[id_]["changes"]["ret"] for id_ in ("no-shell", "shell")] == ["$HOME", "b"]


def test_template_on_a_command_is_refused_only_if_something_is_left_to_render(project):
    ran = project.apply("""
        rendered: {cmd.run: [name: 'echo {{ 1 + 1 }}', template: jinja]}
        raw: {cmd.run: [name: 'echo {% raw %}{{ 1 + 1 }}{% endraw %}', template: jinja]}
    """)
    assert ran.outcomes == {"rendered": "changed", "raw": "failed"}
