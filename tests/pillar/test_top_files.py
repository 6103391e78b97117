import pytest


@pytest.fixture
def top(project):
    project.write(
        {
            "base/top.sls": "include: [tops.*]\nbase: {'*': [one, dev: borrowed]}\nqa: {'*': [by-base]}",
            "base/tops/more.sls": "base: {'loc*': [two, subfilter: {'G@kernel:Linux': [three], nobody: [wrong]}]}",
            "base/other.sls": "base: {'*': other}",
            "dev/top.sls": "base: {'*': [by-dev]}\ndev: {'*': [own]}",
            "qa/top.sls": "qa: {'*': [own]}",
        }
    )
    roots = [word for name in ("base", "dev", "qa") for word in ("--states", f"{name}={name}")]
    return lambda *words: project.on_hosts("show", "top", *roots, *words).host


def test_the_top_files_of_several_environments_are_merged_by_the_strategy(top):
    base = ["one", "two", "three"]
    assert top()["return"] == {"base": base, "dev": ["borrowed", "own"], "qa": ["by-base"]}
    assert top("--option", "top_file_merging_strategy=same")["return"]["qa"] == ["own"]
    everything = top("--option", "top_file_merging_strategy=merge_all")["return"]
    assert (everything["base"], everything["qa"]) == (["one", "by-dev", "two", "three"], ["by-base", "own"])
    assert top("--saltenv", "dev")["return"] == {"dev": ["own"]}
    assert top("--option", "state_top=other.sls")["return"] == {"base": ["other"]}


def test_all_mistakes_are_reported_with_their_lines_whether_they_match_or_not(top, project):
    text = """\
        include: [nowhere]
        base:
          'a and':
            - one
          'b':
            - match: grian
          'c':
            - macth: glob
            - 1.5
        dev: [one]
    """
    project.write({"base/top.sls": text})
    error = top()["error"]
    for place in [
        "1: there is no top file",
        "3: a term",
        "5: there is no matcher",
        "8: `macth`",
        "9: `1.5`",
        "10: the",
    ]:
        assert f"base/top.sls:{place}" in error
