"""Inputs of any size, for wide.py. A tree is a mapping of paths to texts, whose SLS is `site`."""

from collections.abc import Callable

KEY = "AAAAC3NzaC1lZDI1NTE5AAAAIP8GtGrY33WF1rBF2C4ZV/j/9nAumNgBC/u+g7gU"  # and four more characters


def _lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(f"{line(n)}\n" for n in range(count))


def _ini(n: int) -> str:
    return f"web{n:05} ansible_user=deploy rack={n % 40}" if n % 100 else f"[group{n}]"


def _own(n: int) -> str:
    return f"  web{n:05}: {{groups: [rack{n % 40}], grains: {{number: {n}}}}}"


INVENTORIES: dict[str, Callable[[int], str]] = {
    "a list": lambda count: _lines(count, lambda n: f"deploy@web{n:05}:2222"),
    "INI": lambda count: _lines(count, _ini),
    "a roster": lambda count: _lines(count, lambda n: f"web{n:05}: {{host: web{n}.invalid, user: deploy}}"),
    "our YAML": lambda count: "defaults: {user: deploy}\nhosts:\n" + _lines(count, _own),
}

# For each family: the smaller number of states, and one of them, numbered `n`.
FAMILIES = {
    "file.managed": (200, "/srv/w/m{{ n }}: {file.managed: [contents: text {{ n }}, mode: '640', makedirs: true]}"),
    "templates": (200, "/srv/w/t{{ n }}: {file.managed: [source: salt://t, template: jinja, makedirs: true]}"),
    "file.directory": (200, "/srv/w/d{{ n }}: {file.directory: [user: root, mode: '750', makedirs: true]}"),
    "file.symlink": (200, "/srv/w/l{{ n }}: {file.symlink: [target: /etc/hosts, makedirs: true]}"),
    "file.recurse": (20, "/srv/w/r{{ n }}: {file.recurse: [source: salt://folder, clean: true]}"),
    "file.append": (50, "a{{ n }}: {file.append: [name: /srv/appended, text: line {{ n }}.]}"),
    "file.replace": (
        50,
        "r{{ n }}: {file.replace: [name: /etc/motd, pattern: '^k{{ n }}=.*', repl: k{{ n }}=v,"
        " append_if_not_found: true]}",
    ),
    "file.serialize": (50, "/srv/s{{ n }}.yml: {file.serialize: [dataset: {number: {{ n }}}, serializer: yaml]}"),
    "ini": (50, "i{{ n }}: {ini.options_present: [name: /srv/a.ini, sections: {s{{ n % 9 }}: {k{{ n }}: v}}]}"),
    "cmd": (50, "c{{ n }}: {cmd.run: [name: 'false', unless: test -d /srv]}"),
    "pkg": (50, "p{{ n }}: {pkg.installed: [name: {{ ['git', 'cron', 'sudo', 'procps'][n % 4] }}]}"),
    "service": (20, "s{{ n }}: {service.enabled: [name: {{ ['cron', 'ssh'][n % 2] }}]}"),
    "user and group": (10, "u{{ n }}: {group.present: [], user.present: [gid: u{{ n }}, createhome: false]}"),
    "ssh_auth": (50, f"{KEY}{{{{ 1000 + n }}}}: {{ssh_auth.present: [user: deploy, enc: ssh-ed25519]}}"),
    "cron": (20, "true {{ n }}: {cron.present: [minute: 7, hour: 3, identifier: job{{ n }}]}"),
    "host": (50, "name{{ n }}.invalid: {host.present: [ip: 127.9.{{ n // 250 }}.{{ n % 250 }}]}"),
}


def family(name: str, count: int) -> dict[str, str]:
    return {
        "states/site.sls": f"{{% for n in range({count}) %}}\n{FAMILIES[name][1]}\n{{% endfor %}}",
        "states/t": "{% for key in ('os', 'id', 'kernel') %}{{ key }} = {{ grains[key] }}\n{% endfor %}",
        **{f"states/folder/{n}": f"file {n}" for n in range(10)},
    }


def chain(count: int) -> dict[str, str]:
    """States that each need the one before, in files of a hundred."""
    files = {"states/site.sls": "include:\n" + _lines(count // 100, lambda part: f"  - part{part}")}
    for n in range(count):
        path, needs = f"states/part{n // 100}.sls", f"require: [test: s{n - 1}]" if n else ""
        files[path] = files.get(path, "") + f"s{n}: {{test.succeed_without_changes: [{needs}]}}\n"
    return files


def pillar(megabytes: int) -> dict[str, str]:
    def app(n: int) -> str:
        return f"app{n}:\n  port: {n}\n  password: s3cret-{n:08}\n  users: [a{n}, b{n}]\n  motd: {'word ' * 85}."

    return {
        "pillar/top.sls": "base: {'*': [apps]}",
        "pillar/apps.sls": _lines(megabytes * 2000, app),
        "states/site.sls": "/srv/motd: {file.managed: [contents_pillar: 'app1:motd']}",
    }


_MAP = """
{% import_yaml tpldir ~ '/defaults.yaml' as defaults %}
{% set by_family = salt['grains.filter_by']({'Debian': {'pkg': 'git'}, 'default': {'pkg': 'git-core'}}) %}
{% do salt['defaults.merge'](defaults, by_family) %}
{% set app = salt['pillar.get'](tpldir, default=defaults, merge=True) %}
"""
_PARTS = {
    "init": "include: [.package, .config]",
    "package": "{{ tpldir }}-package: {pkg.installed: [name: {{ app.pkg }}]}",
    "config": """include: [.package]
{% for name in app.sites %}
/srv/formulas/{{ grains.id }}/{{ tpldir }}/{{ name }}.conf:
  file.managed:
    - source: [salt://{{ tpldir }}/files/{{ grains.id }}/conf, salt://{{ tpldir }}/files/default/conf]
    - template: jinja
    - makedirs: true
    - context: {app: {{ app | json }}, limit: {{ salt['config.get'](tpldir ~ ':limit', 5) }}}
    - require: [sls: {{ tpldir }}.package]
{% endfor %}""",
}


def formula(count: int) -> dict[str, str]:
    """So many formulas, laid out as public ones are: defaults, a map that merges pillar over them, and includes."""
    files = {
        "states/site.sls": "include:\n" + _lines(count, lambda n: f"  - app{n}"),
        "pillar/top.sls": "base: {'*': [apps]}",
        "pillar/apps.sls": _lines(count, lambda n: f"app{n}: {{settings: {{key3: own}}}}"),
    }
    for n in range(count):
        head = "{% from tpldir ~ '/map.jinja' import app with context %}\n"
        files |= {f"states/app{n}/{name}.sls": head + text for name, text in _PARTS.items()}
        files[f"states/app{n}/map.jinja"] = _MAP
        files[f"states/app{n}/defaults.yaml"] = "sites: [a, b, c]\nsettings:\n" + _lines(30, "  key{}: a".format)
        files[f"states/app{n}/files/default/conf"] = (
            "{% for k, v in app.settings | dictsort %}{{ k }} {{ v }}\n{% endfor %}"
        )
    return files
