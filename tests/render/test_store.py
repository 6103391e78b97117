import zlib


def test_only_the_state_tree_is_kept_and_a_bad_or_foreign_entry_is_not_used(project):
    project.write({"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "{% set x = 1 %}word: hidden"})
    folder = project.home / ".cache/orch/templates"

    def ids(sls=None):
        return list(project.apply(sls).outcomes)

    assert ids("{% set x = 1 %}one-{{ pillar.word }}: test.nop") == ["one-hidden"]
    (first,) = folder.iterdir()
    assert b"hidden" not in zlib.decompress(first.read_bytes())
    assert (first.stat().st_mode | folder.stat().st_mode) & 0o077 == 0

    assert ids("{% set x = 1 %}two: test.nop") == ["two"]
    (second,) = set(folder.iterdir()) - {first}
    second.write_bytes(first.read_bytes())
    assert ids() == ["one-hidden"], "the kept code is what runs"

    second.chmod(0o666)
    assert ids() == ["two"]
    second.write_bytes(second.read_bytes()[:-9])
    assert ids() == ["two"]
