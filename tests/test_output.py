from pathlib import Path

import pytest

from ppdm_mpc.errors import InputError
from ppdm_mpc.output import MANIFEST, check_folder, whole_file, whole_folder


def write(folder, kind="result", **files):
    with whole_folder(folder, kind) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def texts_in(folder):
    return {f.name: f.read_text() for f in Path(folder).iterdir() if f.name != MANIFEST}


def test_earlier_output_is_replaced_whole_and_keeps_its_permissions(tmp_path):
    out = tmp_path / "new" / "out"
    write(out, a="1", b="2")
    out.chmod(0o700)
    (out / ".DS_Store").touch()
    write(out, a="3")
    assert texts_in(out) == {"a": "3"}
    assert (out.stat().st_mode & 0o777, list(out.parent.iterdir())) == (0o700, [out])


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_things_as_they_were(tmp_path, earlier, failure):
    if earlier:
        write(tmp_path / "out", a="1")
    before = sorted(tmp_path.rglob("*"))
    raised = InputError if isinstance(failure, OSError) else KeyboardInterrupt
    with pytest.raises(raised), whole_folder(tmp_path / "out", "result") as draft:
        (draft / "half").write_text("written")
        raise failure
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("earlier", [None, "result", "split"])
def test_a_folder_with_other_files_is_left_alone(tmp_path, earlier):
    if earlier:
        write(tmp_path, earlier)
    (tmp_path / "itemsets.csv").write_text("my own")
    with pytest.raises(InputError, match=r"holds .* no part of an earlier result"):
        write(tmp_path, a="1")
    assert texts_in(tmp_path) == {"itemsets.csv": "my own"}


def test_output_of_another_kind_or_version_is_left_alone(tmp_path):
    write(tmp_path, "split", a="1")
    with pytest.raises(InputError, match="holds a,"):
        check_folder(tmp_path, "result")
    (tmp_path / MANIFEST).write_text('{"version": 2, "kind": "split", "files": ["a"]}')
    with pytest.raises(InputError, match="Another version"):
        check_folder(tmp_path, "split")


def test_a_file_that_arrives_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError, match="holds notes"), whole_folder(tmp_path, "result"):
        (tmp_path / "notes").write_text("mine")
    assert texts_in(tmp_path) == {"notes": "mine"}


def test_a_file_or_an_input_is_never_replaced(tmp_path):
    write(tmp_path, a="1")
    for folder in (tmp_path / "a", tmp_path / "a" / "below"):
        with pytest.raises(InputError, match="is a file"):
            check_folder(folder, "result")
    with pytest.raises(InputError, match="would replace"):
        check_folder(tmp_path, "result", [tmp_path / "a"])


def test_the_working_folder_and_a_link_stay_what_they_are(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    (tmp_path / "link").symlink_to("out")
    write(tmp_path / "link", a="1")
    monkeypatch.chdir(tmp_path / "out")
    write(".", b="2")
    assert texts_in(".") == texts_in(tmp_path / "link") == {"b": "2"}
    assert (tmp_path / "link").is_symlink()


def test_a_single_file_is_replaced_only_on_success(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert texts_in(tmp_path) == {"a": "old"}
    with whole_file(tmp_path / "a") as draft:
        draft.write_text("new")
    assert texts_in(tmp_path) == {"a": "new"}
