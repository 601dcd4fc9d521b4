import itertools
import json
import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

from edgesmith.base import archives, files
from edgesmith.base.errors import UserError
from tests.support.disks import contents, public_folder, read_only, room_for


def write(folder, texts, owner="sketch", keep=()):
    with files.replacing_folder(folder, owner, keep=keep) as staged:
        files.write_files(staged, texts)


def texts(folder):
    return {
        name: data.decode() for name, data in contents(folder).items() if data is not None and name != files.MANIFEST
    }


def test_a_new_folder_and_its_parents_appear_only_when_complete(tmp_path):
    with files.replacing_folder(tmp_path / "a/b", "sketch") as staged:
        files.write_files(staged, {"src/x.c": "é\n"})
        assert not (tmp_path / "a").exists()
    assert texts(tmp_path / "a/b") == {"src/x.c": "é\n"}
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    assert (tmp_path / "a/b").stat().st_mode == (tmp_path / "a").stat().st_mode


def test_writing_again_drops_our_stale_files_and_spares_the_users(tmp_path):
    write(tmp_path, {"a": "1", "src/old.c": "1", "gone/deep/old.c": "1"})
    files.write_files(tmp_path, {"notes": "mine", "src/mine.c": "mine"})
    write(tmp_path, {"a": "2", "src/new.c": "2"})
    assert texts(tmp_path) == {"a": "2", "src/new.c": "2", "notes": "mine", "src/mine.c": "mine"}
    assert not (tmp_path / "gone").exists()


def test_the_current_folder_can_be_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path(), {"a": "1"})
    write(Path(), {"a": "2"})
    assert Path("a").read_text() == "2"


@pytest.mark.parametrize("foreign", ["b", "b/inside", "src", files.MANIFEST + "/inside"])
def test_a_foreign_file_in_our_way_is_refused(tmp_path, foreign):
    files.write_files(tmp_path, {foreign: "mine"})
    before = contents(tmp_path)
    with pytest.raises(UserError, match="did not write"):
        write(tmp_path, {"a": "1", "b": "1", "src/c": "1"})
    with pytest.raises(UserError, match="did not write"):
        files.check_folder(tmp_path, "sketch", ["a", "b", "src/c"])
    assert contents(tmp_path) == before


def test_a_kept_file_follows_ours_until_it_is_edited(tmp_path):
    write(tmp_path, {"settings.h": "1"}, keep=["settings.h"])
    write(tmp_path, {"settings.h": "2"}, keep=["settings.h"])
    assert texts(tmp_path) == {"settings.h": "2"}
    (tmp_path / "settings.h").write_text("mine")
    for version, beside in [("2", {}), ("3", {"settings.h.new": "3"}), ("3", {"settings.h.new": "3"})]:
        write(tmp_path, {"settings.h": version}, keep=["settings.h"])
        assert texts(tmp_path) == {"settings.h": "mine", **beside}
    (tmp_path / "settings.h.new").unlink()
    write(tmp_path, {"settings.h": "3"}, keep=["settings.h"])
    assert texts(tmp_path) == {"settings.h": "mine"}


def test_other_edits_are_set_aside(tmp_path, capsys):
    write(tmp_path, {"a.c": "1", "stale.c": "1"})
    files.write_files(tmp_path, {"a.c": "edit", "stale.c": "edit", "a.c.bak": "older"})
    write(tmp_path, {"a.c": "2"})
    assert texts(tmp_path) == {"a.c": "2", "a.c.bak": "older", "a.c.2.bak": "edit", "stale.c.bak": "edit"}
    assert "a.c.2.bak" in capsys.readouterr().err


def test_line_ends_changed_by_git_are_not_an_edit(tmp_path):
    write(tmp_path, {"a.c": "1\n"})
    (tmp_path / "a.c").write_bytes(b"1\r\n")
    write(tmp_path, {"a.c": "2\n"})
    assert texts(tmp_path) == {"a.c": "2\n"}


def test_owners_share_a_folder_and_their_common_files(tmp_path):
    write(tmp_path, {"a.c": "a", "runtime.c": "1"}, "a")
    write(tmp_path, {"b.c": "b", "runtime.c": "1"}, "b")
    write(tmp_path, {"a.c": "a"}, "a")
    assert texts(tmp_path) == {"a.c": "a", "b.c": "b", "runtime.c": "1"}
    with pytest.raises(UserError, match=r"b\.c"):
        write(tmp_path, {"b.c": "other"}, "a")


def test_a_manifest_cannot_claim_a_file_outside_its_folder(tmp_path):
    write(tmp_path / "out", {"a": "1"})
    (tmp_path / "outside").write_text("1")
    manifest = tmp_path / "out" / files.MANIFEST
    digest = json.loads(manifest.read_text())["sketch"]["a"]
    manifest.write_text(json.dumps({"sketch": {"../outside": digest, str(tmp_path / "outside"): digest}}))
    write(tmp_path / "out", {"b": "1"})
    assert (tmp_path / "outside").read_text() == "1"


@pytest.mark.parametrize("text", ["", "[]", '{"sketch": 1}', '{"sketch": {"\\u0000": 1}}', "[" * 100_000], ids=len)
def test_a_damaged_manifest_claims_nothing(tmp_path, text):
    files.write_files(tmp_path, {files.MANIFEST: text, "a": "mine"})
    with pytest.raises(UserError, match="did not write"):
        write(tmp_path, {"a": "1"})


@pytest.mark.parametrize("after", [False, True])
def test_ctrl_c_at_any_move_leaves_the_old_folder(tmp_path, monkeypatch, after):
    write(tmp_path, {"a": "1", "src/b": "1", "stale": "1", "edited": "1"})
    (tmp_path / "edited").write_text("mine")
    before = contents(tmp_path)
    replace = Path.replace

    def interrupted(source, destination):
        stop = next(calls) == moment
        if after or not stop:
            replace(source, destination)
        if stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    for moment in itertools.count():  # noqa: B007
        calls = itertools.count()
        try:
            write(tmp_path, {"a": "2", "src/b": "2", "new/c": "2", "edited": "2"})
            break
        except KeyboardInterrupt:
            assert contents(tmp_path) == before
    assert moment == 10


def test_the_next_run_recovers_from_a_kill_at_any_move(tmp_path, monkeypatch):
    """A kill leaves the folder as it is at that moment, so each moment's copy is written to, and killed, again."""
    replace, killed = Path.replace, []

    def watched(folder, version):
        def copying(source, destination):
            killed.append(shutil.copytree(folder, tmp_path / str(len(killed))))
            replace(source, destination)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", copying)
            write(folder, {"a": version, f"src/{version}": version, "edited": version, "kept": version}, keep=["kept"])

    write(tmp_path / "out", {"a": "1", "src/1": "1", "edited": "1", "kept": "1"})
    files.write_files(tmp_path / "out", {"edited": "mine", "kept": "mine", "notes": "mine"})
    watched(tmp_path / "out", "2")
    for folder in list(killed):
        watched(folder, "3")
    assert len(killed) > 50
    for folder in killed:
        write(folder, {"a": "4", "edited": "4", "kept": "4"}, keep=["kept"])
        mine = dict.fromkeys(["edited.bak", "kept", "notes"], "mine")
        assert texts(folder) == mine | dict.fromkeys(["a", "edited", "kept.new"], "4")


@pytest.mark.parametrize("exists", [False, True])
def test_a_second_writer_waits_for_the_first(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        write(out, {"a": "0"})
    second = threading.Thread(target=write, args=(tmp_path / "out/../out" if exists else out, {"a": "2", "c": "2"}))
    with files.replacing_folder(out, "sketch") as staged:
        second.start()
        second.join(0.2)
        assert second.is_alive()
        files.write_files(staged, {"a": "1", "b": "1"})
    second.join()
    assert texts(out) == {"a": "2", "c": "2"}


def zipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist() if files.MANIFEST not in name}


def test_an_archive_follows_the_rules_of_a_folder(tmp_path):
    path = tmp_path / "lib.zip"
    archives.replace_zipped_folder(path, "old", "library", {"src/a": "1", "src/stale": "1"})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(zipfile.ZipInfo("old/src/mine"), "mine")
        archive.writestr("notes", "mine")
        archive.mkdir("old/empty")
    archives.replace_zipped_folder(path, "new", "library", {"src/a": "2"})
    assert zipped(path) == {"new/src/a": "2", "new/src/mine": "mine", "notes": "mine", "new/empty/": ""}
    before = contents(tmp_path)
    with pytest.raises(UserError, match=r"lib\.zip.new already holds src/mine"):
        archives.replace_zipped_folder(path, "new", "library", {"src/mine": "ours"})
    assert contents(tmp_path) == before


def test_an_archive_from_the_first_release_keeps_added_files_too(tmp_path):
    path = tmp_path / "lib.zip"
    with files.replacing_file(path) as staged, zipfile.ZipFile(staged, "w") as archive:
        archive.writestr(zipfile.ZipInfo("lib/a"), "1")
        archive.writestr(zipfile.ZipInfo("lib/stale"), "1")
        archive.writestr("lib/mine", "mine")
    archives.replace_zipped_folder(path, "lib", "library", {"a": "2"})
    assert zipped(path) == {"lib/a": "2", "lib/mine": "mine"}


def test_a_write_that_stops_part_way_leaves_the_old_folder(tmp_path):
    write(tmp_path, {"a": "1", "b": "1"})
    before = contents(tmp_path)
    with pytest.raises(UserError, match=r"Cannot write .* no room"), room_for(1000):
        write(tmp_path, {"a": "2", "b": "2" * 2000})
    assert contents(tmp_path) == before


def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(UserError, match="the disk is full"), files.replacing_file(tmp_path / "a") as staged:
        staged.symlink_to("/dev/full")
        staged.write_bytes(b"1")
    assert contents(tmp_path) == {}


def test_a_read_only_folder_is_named():
    with public_folder() as folder, read_only(folder):
        for attempt in [files.check_writable, files.check_file, lambda path: write(path, {"a": "1"})]:
            with pytest.raises(UserError, match="read-only"):
                attempt(folder / "out")


def test_a_file_is_not_a_folder_nor_the_reverse(tmp_path):
    (tmp_path / "file").write_text("mine")
    for path in [tmp_path / "file", tmp_path / "file/inside"]:
        with pytest.raises(UserError, match="is not a folder"):
            write(path, {"a": "1"})
    with pytest.raises(UserError, match="is a folder"):
        files.check_file(tmp_path)


def test_only_our_own_archive_is_replaced(tmp_path):
    for value in [1, 2]:
        with files.replacing_file(tmp_path / "new/ours.npz") as staged:
            np.savez(staged, [value])
    assert np.load(tmp_path / "new/ours.npz")["arr_0"] == [2]

    np.savez(tmp_path / "theirs.npz", [1])
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    for name in ["theirs.npz", "notes.txt"]:
        with pytest.raises(UserError, match="will not replace"), files.replacing_file(tmp_path / name) as staged:
            np.savez(staged, [2])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt, UserError])
def test_several_outputs_go_back_together(tmp_path, failure):
    def write(text, *folders):
        for folder in folders:
            files.replace_folder(tmp_path / folder, "test", {"a.txt": text, f"deep/{text}.txt": text})

    write("old", ".", "bundle")
    (tmp_path / "bundle/mine.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(failure), files.all_or_nothing(tmp_path):
        write("new", "bundle", "seeds/1")
        (tmp_path / "meanwhile.txt").write_text("mine")
        raise failure("stopped")
    assert contents(tmp_path) == before | {"meanwhile.txt": b"mine"}
    with files.all_or_nothing(tmp_path):
        write("new", ".", "bundle")
    assert (tmp_path / "bundle/a.txt").read_text() == (tmp_path / "a.txt").read_text() == "new"
    assert not list(tmp_path.glob(".edgesmith-*"))
