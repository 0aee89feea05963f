"""A promoted skill's files follow its memory, and nothing of the user's is lost to that."""

import errno
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from hardwon.actors.curator.skills.files import RETRY_S, bring_in_line
from hardwon.protocol.skill_text import render, unedited
from hardwon.storage import skill_files
from hardwon.storage.opening import prepare

from .skill_folders import FOLDERS, add, body_of, commit, revise

SHARED = [".agents/skills"]


@pytest.fixture
def db(tmp_path):
    usual = os.umask(0o077)  # The supervisor's.
    with closing(prepare(tmp_path / "hardwon.db")) as db:
        yield db
    os.umask(usual)


@pytest.fixture
def top(tmp_path):
    (tmp_path / "我的 shop").mkdir()
    return tmp_path / "我的 shop"


@pytest.fixture
def file(top):
    return top / ".agents/skills/ship/SKILL.md"


def settle(db, id_):
    """The version and the trouble of each file."""
    assert skill_files.any_due(db)
    bring_in_line(db)  # As if it were killed before its commit.
    commit(db, bring_in_line(db))
    assert not skill_files.any_due(db)
    return [(each.version, each.trouble) for each in skill_files.of_memory(db, id_)]


def become(db, id_, state):
    db.execute("UPDATE memories SET state = ? WHERE id = ?", (state, id_))


def let_time_pass(db):
    db.execute("UPDATE skill_files SET retry_at = retry_at - ? - 1", (RETRY_S,))


def all_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_the_files_follow_a_skill_through_its_life(db, top, file):
    id_ = add(db, 1, top, "ship")
    assert settle(db, id_) == [(1, ""), (1, "")]
    for folder in FOLDERS:
        assert (top / folder / "ship/SKILL.md").read_text() == render(body_of("ship"), id_, 1)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in top.rglob("*")}
    assert modes == {(True, 0o755), (False, 0o644)}

    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))  # Git's doing is no edit.
    revise(db, 1, id_)
    assert settle(db, id_) == [(2, ""), (2, "")] and "Step 2" in file.read_text()

    (file.parent / ".SKILL.md.left_by_a_kill.hardwon-draft").write_text("Step")
    (top / ".claude/skills/ship/notes.txt").write_text("Mine.")
    become(db, id_, "disputed")
    assert settle(db, id_) == [(0, ""), (0, "")]
    assert all_in(top / ".agents") == ["skills"]
    assert all_in(top / ".claude/skills") == ["ship", "ship/notes.txt"]

    become(db, id_, "active")
    assert settle(db, id_) == [(2, ""), (2, "")]
    file.unlink()
    commit(db, [skill_files.add(1, id_, str(top), SHARED, "ship")])
    assert settle(db, id_) == [(2, ""), (2, "")] and file.exists()

    db.execute("UPDATE memories SET expires_at = 1")
    assert settle(db, id_) == [(0, ""), (0, "")] and not file.exists()
    become(db, id_, "forgotten")
    assert settle(db, id_) == []


def test_an_edited_file_stays_until_the_user_moves_it(db, top, file):
    id_ = add(db, 1, top, "ship", SHARED)
    settle(db, id_)
    file.write_text(edited := file.read_text() + "And wave.\n")
    revise(db, 1, id_)
    ((version, trouble),) = settle(db, id_)
    assert version == 1 and "edited by hand. Move it away" in trouble
    file.rename(top / "mine.md")
    let_time_pass(db)
    assert settle(db, id_) == [(2, "")]

    file.write_text(edited)
    become(db, id_, "forgotten")
    assert "Hosts still load it" in settle(db, id_)[0][1] and file.read_text() == edited
    file.unlink()
    let_time_pass(db)
    assert settle(db, id_) == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"---\nname: ship\n---\nMy own.", "Hardwon did not write it"),
        (b"\xff\xfe\0", "Hardwon did not write it"),
        (b"", "Hardwon did not write it"),
        (render(body_of("ship"), "m_theirs00", 1).encode(), "(m_theirs00), perhaps a teammate's"),
    ],
    ids=["own", "binary", "empty", "teammate"],
)
def test_anothers_file_is_neither_replaced_nor_removed(db, top, file, content, said):
    file.parent.mkdir(parents=True)
    file.write_bytes(content)
    id_ = add(db, 1, top, "ship")
    (version, trouble), other = settle(db, id_)
    assert (version, other) == (0, (1, "")) and said in trouble
    become(db, id_, "revoked")
    assert settle(db, id_) == [(0, ""), (0, "")] and file.read_bytes() == content


def test_a_pipe_in_the_files_place_is_not_read(db, top, file):
    file.parent.mkdir(parents=True)
    os.mkfifo(file)
    assert "did not write it" in settle(db, add(db, 1, top, "ship", SHARED))[0][1]


def test_a_new_skill_takes_the_place_of_a_forgotten_one_of_its_name(db, top, file):
    old = add(db, 1, top, "ship", SHARED)
    settle(db, old)
    text = file.read_text()
    become(db, old, "forgotten")
    assert settle(db, old) == [] and not file.exists()
    file.parent.mkdir()
    file.write_text(text)  # Git brings it back.
    new = add(db, 1, top, "ship", SHARED)
    assert settle(db, new) == [(1, "")] and unedited(file.read_text()) == (new, 1)


def test_a_link_is_followed_only_within_the_checkout(db, top, file, tmp_path):
    (top / ".claude").mkdir()
    (top / ".claude/skills").symlink_to("../.agents/skills")
    id_ = add(db, 1, top, "ship")
    assert settle(db, id_) == [(1, ""), (1, "")]

    outside = (top / ".agents").rename(tmp_path / "outside")
    (top / ".agents").symlink_to(outside)
    revise(db, 1, id_)
    assert all("A link leads it out" in trouble for _, trouble in settle(db, id_))
    become(db, id_, "revoked")
    settle(db, id_)
    assert unedited(file.read_text()) == (id_, 1)


def test_a_link_cannot_make_a_skill_of_another_file(db, top, file):
    file.parent.mkdir(parents=True)
    file.symlink_to(top / "AGENTS.md")
    assert "A link" in settle(db, add(db, 1, top, "ship", SHARED))[0][1]
    assert not (top / "AGENTS.md").exists()


def test_neither_a_checkout_that_is_gone_nor_the_home_folder_is_written(db, top, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: top)
    id_ = add(db, 1, top, "ship", SHARED)
    assert "in every project" in settle(db, id_)[0][1] and all_in(top) == []
    shutil.rmtree(top)
    let_time_pass(db)
    assert "is gone" in settle(db, id_)[0][1] and not top.exists()


def test_what_the_system_refuses_is_a_trouble_and_is_tried_again(db, top, file, monkeypatch):
    (top / ".agents").write_text("Not a folder.")
    id_ = add(db, 1, top, "ship", SHARED)
    assert "could not be written" in settle(db, id_)[0][1]
    (top / ".agents").unlink()
    let_time_pass(db)
    assert settle(db, id_) == [(1, "")]

    def refuse(*_):  # No permission would stop root.
        raise OSError(errno.EROFS, "Read-only file system")

    become(db, id_, "revoked")
    with monkeypatch.context() as read_only:
        read_only.setattr(Path, "unlink", refuse)
        ((version, trouble),) = settle(db, id_)
    assert version == 1 and "could not be removed: Read-only file system." in trouble
    let_time_pass(db)
    assert settle(db, id_) == [(0, "")] and not file.exists()
