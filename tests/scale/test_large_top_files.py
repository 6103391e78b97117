import pytest

TOP = """
    include: [more]
    base:
      b: [first]
      'a': [second]
      web: [third]
      '[ab]': [fourth]
      c.: [{match: pcre}, replaced]
      %s
"""


@pytest.mark.parametrize("own", ["cc: [own]", "{{ grains.id if grains.id == 'cc' else 'none' }}: [own]"])
def test_hosts_that_share_a_top_file_each_get_their_own_entries_in_order(project, own):
    hosts = "".join(f"  {name}: {{state_dir: {project.folder}/{name}}}\n" for name in ("a", "cc"))
    hosts += f"  b: {{state_dir: {project.folder}/b, groups: [web]}}\n"
    project.write({"hosts": f"defaults: {{via: local}}\nhosts:\n{hosts}", "states/top.sls": TOP % own})
    project.write({"states/more.sls": "base: {c.: [not_a_pattern_any_more]}"})
    project.write({f"states/{name}.sls": "" for name in ("first", "second", "third", "fourth", "own")})
    ran = project.orch("show", "top", "-i", "hosts", "--out", "json")
    given = {name: host["return"]["base"] for name, host in ran.hosts.items()}
    assert given == {"a": ["second", "fourth"], "b": ["first", "third", "fourth"], "cc": ["own"]}


def test_a_mistake_in_another_hosts_entry_is_still_found(project):
    project.write({"states/top.sls": "base:\n  local: [a]\n  other: [1.5]", "states/a.sls": ""})
    assert "top.sls:3" in project.orch("show", "top", *project.hosts, "--out", "json").host["error"]
