import sys
from pathlib import Path

import pytest

SHOP = """
    import shelf
    import salt.utils.path
    import salt.utils.platform
    import salt.utils.yaml
    from salt.exceptions import CommandExecutionError
    from salt.utils.decorators import depends

    __virtualname__ = "shop"
    __func_alias__ = {"list_": "list"}

    def __virtual__():
        return __virtualname__ if salt.utils.path.which("sh") and not salt.utils.platform.is_windows() else False

    def list_(host="none"):
        '''What is for sale.'''
        __context__["calls"] = __context__.get("calls", 0) + 1
        return [host, __grains__["aisle"], __pillar__["stock"], __opts__["id"], shelf.SIZE, __utils__["shelf.count"](),
                __salt__["cmd.run"]("echo a | b"), salt.utils.yaml.safe_load("a: [1]"), "no.such" in __salt__]

    def closed():
        __context__["retcode"] = 3
        return "closed"

    def broken():
        raise CommandExecutionError("out of stock")

    @depends("absent_library")
    def fancy():
        return 1
"""
SHELF = """
    from salt.utils.decorators import memoize

    SIZE = 2

    @memoize
    def count():
        return 5
"""
MARKS = """
    import os

    def _note(name, text):
        with open(name + ".log", "a") as log:
            log.write(text + "\\n")

    def _dry():
        return __opts__.get("test")

    def careful(name, host=None):
        if os.path.exists(name):
            return {"name": name, "result": True, "changes": {}, "comment": "there"}
        if _dry():
            return {"name": name, "result": None, "changes": {"new": host}, "comment": "would"}
        __salt__["cmd.run"](["touch", name])
        return {"name": name, "result": True, "changes": {"new": host}, "comment": ["made", __low__["__id__"]]}

    def reckless(name, did=None):
        _note(name, "called")
        return {"name": name, "result": True, "changes": did or {}, "comment": ""}

    def sloppy(name):
        if not __opts__["test"]:
            _note(name, "acted")
        return {"name": name, "result": True, "changes": {}, "comment": ""}

    def wrapper(name, **kwargs):
        return {**__states__["file.managed"](name, contents=kwargs["__sls__"]), "comment": str(__opts__["test"])}

    def defiant(name):
        __opts__["test"] = False
        __salt__["grains.setval"]("defiant", True)
        return {"name": name, "result": True, "changes": {}, "comment": ""}

    def shapeless(name):
        return __opts__["test"]

    def mod_watch(name, sfun=None):
        _note(name, "watch " + sfun)
        return {"name": name, "result": True, "changes": {"watch": True}, "comment": ""}
"""


@pytest.fixture
def tree(project, scratch):
    project.hosts += ["--option", f"grains_dir={scratch}", "--set", "stock=7"]
    project.write(
        {
            "states/_modules/store.py": SHOP,
            "states/_modules/typo.py": "import os\ndef f(:\n",
            "states/_modules/absent.py": "def __virtual__(): return False, 'needs a till'\ndef f(): pass\n",
            "states/_modules/win_test.py": "__virtualname__ = 'test'\ndef __virtual__(): return False\ndef ping(): 0\n",
            "states/_modules/kit/__init__.py": "from . import parts\ndef bolt(): return parts.bolt()\n",
            "states/_modules/kit/parts.py": "def bolt(): return __grains__['kernel']\n",
            "states/_utils/shelf.py": SHELF,
            "states/_grains/place.py": "def place(grains): return {'aisle': grains['kernel'].lower()}\n",
            "states/_grains/cloud.py": "import no_such_library\n",
            "states/_states/mark.py": MARKS,
        }
    )
    return project


@pytest.mark.parametrize("python", [sys.executable, *Path.home().glob(".pyenv/versions/3.6*/bin/python3")])
def test_a_module_has_the_names_that_salt_gives_it(tree, python):
    found = tree.call("shop.list", "host=here", "--python", python)
    assert found == ["here", "linux", 7, "local", 2, 5, "a | b", {"a": [1]}, False]


def test_templates_reach_modules_packages_and_what_they_do_not_replace(tree):
    sls = """
        a:
          test.show_notification:
            - text: {{ salt['kit.bolt']() }} {{ salt.shop.list()[2] }} {{ grains.aisle }} {{ salt['test.ping']() }}
    """
    assert tree.apply(sls).states["a"]["comment"] == "Linux 7 linux True"


def test_a_broken_module_fails_only_what_uses_it(tree):
    names = ["shop.broken", "shop.fancy", "typo.f", "absent.f", "test.ping"]
    states = tree.apply("\n".join(f"{name}: {{module.run: [{name}: []]}}" for name in names)).states
    assert "_modules/store.py:26: out of stock" in states["shop.broken"]["comment"]
    assert "absent_library" in states["shop.fancy"]["comment"]
    assert "_modules/typo.py:2: " in states["typo.f"]["comment"]
    assert "needs a till" in states["absent.f"]["comment"]
    assert states["test.ping"]["result"] is True
    assert tree.on_hosts("call", "shop.closed").code == 2


def test_states_that_mind_the_dry_run_converge_also_in_parallel(tree, scratch):
    real = tree.converge(f"""
        {{% for n in range(6) %}}
        careful-{{{{ n }}}}: {{mark.careful: [name: {scratch}/{{{{ n }}}}, host: h, parallel: true]}}
        {{% endfor %}}
        wrapper: {{mark.wrapper: [name: {scratch}/wrapped]}}
    """)
    assert [real.states[f"careful-{n}"]["comment"] for n in range(6)] == [f"made\ncareful-{n}" for n in range(6)]
    assert (scratch / "wrapped").read_text() == "case\n"


def test_a_state_that_ignores_the_dry_run_is_called_once_and_only_for_real(tree, scratch):
    sls = f"""
        cause: test.succeed_with_changes
        quiet: {{mark.reckless: [name: {scratch}/quiet, watch: [cause]]}}
        loud: {{mark.reckless: [name: {scratch}/loud, did: {{a: 1}}, watch: [cause]]}}
        held: {{mark.reckless: [name: {scratch}/held, noop: true]}}
        sloppy: {{mark.sloppy: [name: {scratch}/sloppy]}}
        defiant: mark.defiant
        shapeless: mark.shapeless
    """
    dry = tree.apply(sls, "--test")
    assert dry.outcomes["quiet"] == "would change"
    assert "may not" in dry.states["defiant"]["comment"]
    assert list(scratch.iterdir()) == []
    real = tree.apply()
    logs = {path.stem: path.read_text().splitlines() for path in scratch.glob("*.log")}
    assert logs == {"quiet": ["called", "watch reckless"], "loud": ["called"], "sloppy": ["acted"]}
    assert "_states/mark.py:36: a state must return a mapping" in real.states["shapeless"]["comment"]


def test_a_module_can_use_a_library_that_an_earlier_state_installs(host, project):
    project.write({"states/_modules/late.py": "import fresh\ndef value(): return fresh.VALUE\n"})
    real = project.apply("""
        early: {module.run: [late.value: []]}
        /usr/lib/python3/dist-packages/fresh.py:
          {file.managed: [contents: VALUE = 4, makedirs: true, reload_modules: true]}
        late: {module.run: [late.value: []]}
    """)
    assert "_modules/late.py:1: ModuleNotFoundError" in real.states["early"]["comment"]
    assert real.states["late"]["changes"] == {"late.value": 4}
