"""`hardwon config`, and what a fault in config.toml is answered with."""

import subprocess

import pytest

from hardwon.console import settings_editor
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.settings import load_settings

from .lab import AS_AGENT, HARDWON, Project
from .terminal import terminal

MINE = """\
# My settings.
keep_events_days = 30  # The disk is small.
idle_exit_s = 60

# For the reviewer.
[admin_environment]
OLD_KEY = "zebrafinch"  # From the team.
"""


@pytest.fixture
def user(lab):
    return Project(lab, lab.root)


def written(lab):
    return (lab.data / "config.toml").read_bytes().decode()


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_change_keeps_the_comments_and_the_order(lab, dress):
    (lab.data / "config.toml").write_bytes(dress(MINE).encode())
    settings_editor.change(lab.data, "keep_events_days", 7)
    settings_editor.change(lab.data, "ignore_paths", ["clients/", "*.sql"])
    settings_editor.change(lab.data, "admin_environment.NEW_KEY", "a")
    settings_editor.change(lab.data, "idle_exit_s", None)
    expected = MINE.replace("30", "7").replace(
        "idle_exit_s = 60", 'ignore_paths = ["clients/", "*.sql"]'
    )
    assert written(lab) == dress(expected + 'NEW_KEY = "a"\n')


def test_a_setting_is_set_read_explained_and_unset_with_no_supervisor(lab, user):
    assert user.text("config", "set", "pack_characters", "500") == "pack_characters = 500\n"
    assert load_settings(lab.data).pack_characters == 500
    assert user.text("config", "get", "pack_characters") == "500\n"
    assert "pack_characters = 500  # default: 2400\n" in user.text("config")
    assert "from 400 to 9000" in user.text("config", "explain", "pack_characters")
    assert "from 400 to 9000" in user.refusal("config", "set", "pack_characters=5")
    assert "Only a person" in user.refusal("config", "unset", "pack_characters", **AS_AGENT)
    assert "Only a person" in user.refusal("config", "set", "idle_exit_s", "5", **AS_AGENT)
    assert "hardwon semantic" in user.refusal("config", "set", "semantic", "onnx")
    slip = lab.run("config", "get", "pack-charactrs")
    assert slip.returncode == 2 and "Did you mean `pack_characters`?" in slip.stderr
    assert user.cli("config", "unset", "pack_characters")["value"] == 2400
    assert written(lab) == "" and not (lab.data / "hardwon.db").exists()


@pytest.mark.parametrize(
    ("key", "words", "value"),
    [
        ("idle_exit_s", ["0.5"], 0.5),
        ("admin_daily_tokens", ["50_000"], 50_000),
        ("ignore_commands", ["vault", "git * --force"], ["vault", "git * --force"]),
        ("ignore_paths", ['["a", "b"]'], ["a", "b"]),
        ("ignore_paths", ["[ab]*.sql"], ["[ab]*.sql"]),
        ("ignore_paths", ["[]"], []),
        ("own_process", ["Capture"], ["capture"]),
    ],
)
def test_words_become_a_value_of_the_settings_type(key, words, value):
    assert settings_editor.value_from(key, words) == value


@pytest.mark.parametrize(
    ("key", "word"),
    [
        *(("idle_exit_s", word) for word in ("0", "inf", "nan", "30m", "", "true", "1,5")),
        *(("keep_events_days", word) for word in ("-1", "1.5", "9" * 20)),
        ("ignore_paths", "/"),
        ("ignore_paths", '["a",'),
        ("own_process", "gateway"),
    ],
)
def test_a_value_out_of_bounds_is_refused(key, word):
    with pytest.raises(HardwonError, match=f"`{key}` must be"):
        settings_editor.value_from(key, [word])


def test_a_variable_is_typed_unseen_or_piped_and_never_shown(lab, user):
    with terminal(user, HARDWON, "config", "set", "admin_environment.TYPED") as screen:
        screen.wait_for("not shown")
        screen.type("zebrafinch\n")
        seen = screen.at_the_end()
    command = [HARDWON, "config", "set", "admin_environment.PIPED", "--json"]
    seen += subprocess.check_output(command, env=lab.cli_env(), input='zebra"finch\n', text=True)
    assert load_settings(lab.data).admin_environment == {
        "TYPED": "zebrafinch",
        "PIPED": 'zebra"finch',
    }
    assert (lab.data / "config.toml").stat().st_mode & 0o077 == 0
    for words in ([], ["--json"], ["explain"], ["get", "admin_environment.TYPED"]):
        seen += user.text("config", *words)
    assert "zebra" not in seen and "admin_environment.PIPED = ********" in seen
    assert "No text was given" in user.refusal("config", "set", "admin_environment.EMPTY")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# Mine.\n\nidle_exit = 5", "line 3: `idle_exit` is no setting. Did you mean `idle_exit_s`?"),
        (b"[admin_enviroment]\nA = 'zebrafinch'", "line 1: `admin_enviroment` is no setting. Did you mean `admin_environment`?"),
        (b'\r\npack_characters = "500"', "line 2: `pack_characters` must be a whole number from 400 to 9000, without quotes"),
        (b"idle_exit_s = 5\nignore_paths = clients/\n", "line 2: this is not TOML (invalid value). Write it once, as `ignore_paths = "),
        (b"[admin_environment]\nA = zebrafinch", "line 2: this is not TOML"),
        (b"[admin_environment]\nA = 5", "line 2: `A` must be a text"),
        (b"admin_environment = 'zebrafinch'", "line 1: `admin_environment` must be a table"),
        (b"[admin_environment]\nA = 'b'\nsemantic = 'off'", "line 3: `semantic` is below [admin_environment]"),
        ("idle_exit_s =\u00a05".encode(), "in place of U+00A0"),
        (b"\n# caf\xe9", "line 2: this is not UTF-8"),
        (b"a = " + b"[" * 5000, "nested"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)  # fmt: skip
def test_a_fault_is_named_with_its_line_and_key_and_with_no_value(tmp_path, content, message):
    (tmp_path / "config.toml").write_bytes(content)
    with pytest.raises(HardwonError) as refusal:
        load_settings(tmp_path)
    assert message in str(refusal.value) and "zebra" not in str(refusal.value)


def test_each_command_names_a_typo_and_config_mends_it(lab, user):
    user.status()  # It runs with the settings from before.
    lab.configure("keep_events_days = 30\nidle_exit = 5\n")
    named = "config.toml, line 2: `idle_exit` is no setting. Did you mean `idle_exit_s`?"
    assert named in user.refusal("search", "yaml")
    for words in (["stop"], ["config", "set", "keep_events_days", "7"]):
        done = lab.run(*words)
        assert done.returncode == 0 and named in done.stderr
    user.cli("config", "unset", "idle_exit")
    assert written(lab) == "keep_events_days = 7\n" and user.cli("status")["pid"]


def test_a_line_that_is_not_toml_is_replaced_only_by_its_own_setting(lab, user):
    lab.configure(broken := "# Mine.\nignore_paths = clients/\nidle_exit_s = 5\n")
    listed = lab.run("config")
    assert "idle_exit_s = ?" in listed.stdout and "line 2" in listed.stderr
    assert "line 2" in user.refusal("config", "set", "idle_exit_s", "9") and written(lab) == broken
    user.cli("config", "set", "ignore_paths", "clients/")
    assert written(lab) == broken.replace("clients/", '["clients/"]')
