from tests.support import lab
from tests.support.repositories import install, put, wheel

WHEELS = [wheel("app", "1.0", "lib"), wheel("lib", "1.0"), wheel("lib", "2.0"), wheel("tool", "1.0"), wheel("x_y", "1")]


def test_environments_and_their_packages(project, host):
    lab.offer("python3-venv")
    install(host, "python3-venv")
    put(host, "/opt/wheels", dict(WHEELS))
    project.write({"states/requirements.txt": "# pinned\napp==1.0\nlib<2\n"})
    common = "bin_env: /home/deploy/env, user: deploy, no_index: true, find_links: /opt/wheels"
    real = project.converge(f"""
        /home/deploy/env:
          virtualenv.managed:
            - user: deploy
            - requirements: salt://requirements.txt
            - env_vars: {{PIP_NO_INDEX: 1, PIP_FIND_LINKS: /opt/wheels}}
        several: {{pip.installed: [pkgs: ['tool >= 1, < 2', X.Y], {common}]}}
        """)
    assert real.states["/home/deploy/env"]["changes"]["packages"] == {"new": ["app==1.0", "lib==1.0"], "old": ""}
    assert real.states["several"]["changes"] == {"tool==1.0": "Installed", "x-y==1": "Installed"}
    assert host.sh("find /home/deploy/env ! -user deploy") == ""
    real = project.converge(f"""
        lib: {{pip.installed: [upgrade: true, {common}]}}
        tool: {{pip.removed: [bin_env: /home/deploy/env/bin/pip]}}
        """)
    assert [state["changes"] for state in real.states.values()] == [{"lib==2.0": "Installed"}, {"tool": "Removed"}]
    ran = project.apply(f"""
        nowhere: {{pip.installed: [{common}]}}
        option: {{pip.installed: [name: --target=/x, {common}]}}
        no-environment: {{pip.installed: [bin_env: /opt/none]}}
        """)
    assert set(ran.outcomes.values()) == {"failed"}
    assert "No matching distribution" in ran.states["nowhere"]["comment"]
    assert project.call("pip.list", "li", "bin_env=/home/deploy/env") == {"lib": "2.0"}
