"""A project sees all of its own memory and none of another's."""

import shutil

import pytest

from .lab import Project, ids, missing
from .mcp_client import serve


def test_a_fix_is_shared_by_subfolders_and_worktrees_and_outlives_them(lab, shop):
    lab.git(shop.path, "commit", "--allow-empty", "-m", "first")
    lab.git(shop.path, "worktree", "add", "-q", "../hotfix")
    hotfix = Project(lab, lab.root / "hotfix")
    shop.learn("pip install numpy", command="make", error=missing("numpy"))
    assert "`pip install numpy`" in hotfix.meet(missing("numpy"))
    hotfix.learn(f"{hotfix.path}/.venv/bin/pip install pyyaml")
    shutil.rmtree(hotfix.path)
    (lab.root / "link").symlink_to(shop.path)
    for place in (
        shop,
        lab.project("shop/packages/web", git=False),
        Project(lab, lab.root / "link"),
    ):
        assert "`./.venv/bin/pip install pyyaml`" in place.meet()
        assert "`pip install numpy`" in place.meet(missing("numpy"))
    assert [file.name for file in shop.path.iterdir() if file.is_file()] == []


def test_namesakes_and_nested_repositories_share_nothing(lab):
    mine = lab.project("client-a/api")
    mine.learn("pip install pyyaml")
    (id_,) = ids(mine.meet())
    unpacked = lab.project("unpacked", git=False)  # It claims to be a worktree of mine.
    unpacked.write(".git", "gitdir: claim")
    unpacked.write("claim/commondir", str(mine.path / ".git"))
    for other in (lab.project("client-b/api"), lab.project("client-a/api/vendor/lib"), unpacked):
        assert (other.meet(), other.search("yaml"), other.status().memories) == ("", [], 0)
        for command in (["show", id_], ["review", "approve", id_]):
            assert lab.run(*command, cwd=other.path).returncode == 1


def test_outside_git_it_is_the_folder_where_the_conversation_began(lab):
    notes, inner = lab.project("notes", git=False), lab.project("notes/2027", git=False)
    chat = notes.chat()
    chat.start()
    chat.fields["cwd"] = str(inner.path)
    chat.fails("python app.py", missing("yaml"))
    chat.passes("pip install pyyaml")
    chat.passes("python app.py")
    assert ids(notes.meet()) and inner.search("yaml")
    assert inner.meet() == "", "a conversation that begins there has a project of its own"


def test_the_home_folder_takes_in_no_subfolder_even_under_git(lab):
    home, inner = lab.project("home"), lab.project("home/scratch", git=False)
    chat = home.chat()
    chat.start()
    home.learn("pip install pyyaml")
    chat.fields["cwd"] = str(inner.path)
    assert chat.fails("python app.py", missing("yaml")) == "" and inner.search("yaml") == []
    assert ids(home.meet())


def test_a_command_in_a_parent_folder_joins_no_projects(lab):
    parent, a, b = (lab.project(name, git=False) for name in ("work", "work/a", "work/b"))
    parent.status()
    a.cli("remember", "The client is Quokka.")
    assert a.search("quokka") and b.search("quokka") == []


@pytest.mark.stays_in_its_project
def test_of_two_memories_on_one_file_name_a_project_meets_only_its_own(shop):
    other = shop.lab.project("other")
    theirs = other.remember("Never log the session token in auth.py, says the quokka.")
    ours = shop.remember("Never log the session token in auth.py, says the zebra.")
    other.search("auth.py")
    with serve(shop.lab, shop.path) as call:
        told = [
            shop.chat().prompt("Log the session token in auth.py."),
            call("knowledge_search", query="auth.py"),
            *(shop.text(*command) for command in (["search", "auth.py"], ["export"])),
        ]
        assert call("knowledge_read", id=theirs).startswith("refused")
    assert all(ours in text and theirs not in text and "quokka" not in text for text in told)
    assert shop.status().memories == 1 and "quokka" not in shop.refusal("show", theirs)


@pytest.mark.stays_in_its_project
def test_work_in_many_folders_adds_no_file_to_the_checkout_or_to_git(shop):
    files, chat = [f"part{number}/a.py" for number in range(10)], shop.chat()
    for name in files:
        shop.write(name, "a = 1")
    before = {*shop.path.rglob("*")}
    chat.start()
    chat.prompt("Always use two for a.")
    for name in files:
        chat.tool("PostToolUse", "Read", {"file_path": str(shop.path / name)}, tool_response={})
        chat.edit(name, "1", "2")
    chat.stop("Changed them all.")
    chat.send("SessionEnd", reason="other")
    assert shop.settle().events > 10 and {*shop.path.rglob("*")} == before
