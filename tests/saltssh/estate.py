"""A small salt-ssh estate, which the real salt-ssh and orch are both run in."""

import shlex
import shutil
import subprocess
from contextlib import contextmanager

from tests.support import lab
from tests.support.command import Project

FILES = {
    "Saltfile": "salt-ssh:\n  config_dir: etc\n  ssh_max_procs: 1\n  ssh_wipe: False\n",
    "Saltfile.json": "salt-ssh:\n  config_dir: etc\n  output: json\n  static: True\n  ssh_user: deploy\n",
    "etc/master": """
        root_dir: {folder}/salt
        ssh_log_file: {folder}/salt/log
        known_hosts_file: {folder}/home/.ssh/known_hosts
        ssh_config_file: {folder}/ssh_config
        include: extra/*.yml
        file_roots:
          base: [{folder}/states]
          dev: [{folder}/dev]
        ssh_list_nodegroups:
          pair: h1,h2
          second: [h2]
        ssh_minion_opts:
          from_master: 7
        """,
    "etc/master.d/pillar.conf": "pillar_roots: {base: [{folder}/pillar], dev: [{folder}/dev_pillar]}",
    "etc/extra/roster.yml": "roster_defaults: {grains: {tier: default}}",
    "etc/roster": """
        h1:
          host: 127.0.1.1
          grains: {role: web}
        {% for number in [2] %}
        h{{ number }}: {host: 127.0.1.{{ number }}, user: deploy}
        {% endfor %}
        """,
    "tabular/master": """
        include: [../etc/master]
        roster_file: etc/roster
        state_tabular: True
        state_output_pct: True
        state_output_profile: False
        state_output_terse: True,None
        """,
    "troubled": f"""
        closed: {{host: 127.0.1.1, port: 1}}
        h1: 127.0.1.1
        password: {{host: 127.0.1.2, user: ops, passwd: {lab.PASSWORD}, priv: {{folder}}/unknown_key}}
        """,
    "ssh_config": "Host 127.0.1.2\n  User deploy\nHost 127.0.1.1\n  Port 22\n",
    "pillar/top.sls": "base: {'*': [common]}",
    "pillar/common.sls": "app: {port: 80, names: [a, b]}\ngreeting: hello",
    "dev_pillar/top.sls": "dev: {'*': [other]}",
    "dev_pillar/other.sls": "stage: dev",
    "states/top.sls": "base: {'*': [calm], h1: [greet]}",
    "states/other_top.sls": "base: {'*': [greet]}",
    "states/calm.sls": "calm: test.succeed_without_changes",
    "states/greet.sls": """
        greet:
          test.configurable_test_state:
            - name: {{ pillar.greeting }} {{ pillar.app.port }}
            - changes: False
            - comment: said
        """,
    "states/mixed.sls": """
        quiet:
          test.configurable_test_state: [{changes: False}, {comment: nothing to do}]
        changing:
          test.configurable_test_state:
            - name: another name
            - changes: True
            - comment: "two\\nlines"
            - require: [quiet]
        failing:
          test.configurable_test_state: [{changes: False}, {result: False}, {comment: it broke}]
        """,
    "states/broken.sls": "x: {{ nothing.here }}",
    "states/file.sls": "/tmp/made: {file.managed: [{source: 'salt://text'}]}",
    "states/text": "words\n",
    "dev/calm.sls": "calm in dev: test.succeed_without_changes",
}


class Estate:
    """`program` stands where a user types `salt-ssh`."""

    def __init__(self, project, fleet, program):
        self.project, self.hosts, self._program = project, fleet.hosts, program
        fleet.equip(project)
        project.write({name: text.replace("{folder}", str(project.folder)) for name, text in FILES.items()})
        keys = project.folder / "salt/etc/salt/pki/master/ssh"
        keys.mkdir(parents=True)
        shutil.move(project.home / ".ssh" / fleet.key.name, keys / "salt-ssh.rsa")
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", project.folder / "unknown_key"], check=True)

    def run(self, line):
        """The folder's name, which varies, is replaced in the answer."""
        project = self.project
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*project.prefix, *self._program, *shlex.split(line)]
        ran = project.finish(subprocess.Popen(command, cwd=project.folder, env=project.env, **pipes))
        ran.stdout = ran.stdout.replace(str(project.folder), "FOLDER")
        return ran


@contextmanager
def estate(folder, program):
    fleet = lab.Fleet(2)
    try:
        yield Estate(Project(folder), fleet, program)
    finally:
        fleet.close()
