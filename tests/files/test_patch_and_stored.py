import shutil
from pathlib import Path

import pytest

DIFF = "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n a\n-b\n+{{ new }}\n c\n"


@pytest.mark.skipif(not shutil.which("patch"), reason="patch is not installed")
def test_a_diff_is_applied_once_and_whole_or_not_at_all(project, scratch, here):
    project.write({"states/d": DIFF, "states/two": DIFF + DIFF.replace("/f", "/g")})
    project.write({f"scratch/{name}": "a\nb\nc\n" for name in ("file", "folder/f", "half/f")})
    project.write({"scratch/half/g": "other\n"})
    (scratch / "file").chmod(0o750)
    project.converge(
        here("""
        file: {file.patch: [name: @/file, source: 'salt://d', template: jinja, context: {new: B}]}
        folder: {file.patch: [name: @/folder, source: 'salt://d', options: -p1]}
    """)
    )
    assert (scratch / "file").read_text() == "a\nB\nc\n"
    assert (scratch / "file").stat().st_mode & 0o777 == 0o750
    assert (scratch / "folder/f").read_text() == "a\n{{ new }}\nc\n"
    ran = project.apply(
        here("""
        half: {file.patch: [name: @/half, source: 'salt://two', strip: 1]}
        missing: {file.patch: [name: @/missing, source: 'salt://d']}
        elsewhere: {file.patch: [name: @/half/f, source: 'salt://d', options: -o @/out]}
    """)
    )
    assert set(ran.outcomes.values()) == {"failed"}
    assert {path.name: path.read_text() for path in (scratch / "half").iterdir()} == {"f": "a\nb\nc\n", "g": "other\n"}


def test_decoded_data_is_written_and_never_shown(project, scratch, here):
    project.write({"scratch/old": "old\n"})
    sls = here("""
        new: {file.decode: [name: @/new, encoded_data: "AAEC\\n/w==\\n"]}
        old: {file.decode: [name: @/old, contents_pillar: blob]}
    """)
    assert "hello" not in project.apply(sls, "--test", "--set", "blob=aGVsbG8K").stdout
    project.converge(sls, "--set", "blob=aGVsbG8K")
    assert ((scratch / "new").read_bytes(), (scratch / "old").read_bytes()) == (b"\0\1\2\xff", b"hello\n")


def test_no_file_is_made_from_bad_data_or_an_empty_list_of_sources(project, scratch, here):
    ran = project.apply(
        here("""
        garbled: {file.decode: [name: @/a, encoded_data: 'not base64!']}
        no-pillar: {file.decode: [name: @/b, contents_pillar: nothing]}
        no-source: {file.managed: [name: @/c, source: []]}
    """)
    )
    assert set(ran.outcomes.values()) == {"failed"}
    assert not list(scratch.iterdir())


def test_a_cached_source_follows_the_tree(project):
    for text in ("one", "two"):
        project.write({"states/tool": text})
        project.converge("salt://tool: file.cached")
        assert Path(project.call("cp.is_cached", "salt://tool")).read_text() == text
