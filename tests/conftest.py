import copy
import os
import signal
import sys
from contextlib import closing

import pytest
from hypothesis import settings

from hardwon.actors.privacy.redactor import Redactor
from hardwon.actors.privacy.rules import load_rules
from hardwon.bridges.hosts import SESSION_VARIABLES

from . import postgres
from .admin_lab import reviewer_for
from .lab import Lab
from .skill_lab import Studio
from .team_lab import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A run that a script starts in the background ignores Ctrl-C, and so would all that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

Lab.forks = sys.platform == "linux"
# Or each process that the tests start with their own variables compiles its imports anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    lab = Lab(tmp_path.resolve())
    # Some requests are sent from this process, and may start the supervisor.
    monkeypatch.setenv("HOME", str(lab.home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "DSH_HOME"):
        monkeypatch.delenv(name, raising=False)  # Nor may they find the real user's transcripts.
    for name in ("XDG_DATA_HOME", "OPENCODE_DB"):
        monkeypatch.delenv(name, raising=False)
    for names in SESSION_VARIABLES.values():
        for name in names:
            monkeypatch.delenv(name, raising=False)
    yield lab
    lab.close()


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("installed").resolve())
    lab.ok("install", "claude-code", "codex")
    return lab


@pytest.fixture(scope="session")
def commons(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("commons").resolve())
    lab.ok("install", "claude-code", "codex")
    yield lab
    lab.close()


@pytest.fixture
def shop(request, lab, installed, monkeypatch):
    """A copy of one installation costs a fraction of a new one, and one that is shared less still."""
    if request.node.get_closest_marker("stays_in_its_project"):
        shared = copy.copy(request.getfixturevalue("commons"))
        shared.root = lab.root
        monkeypatch.setenv("HOME", str(shared.home))
        return shared.project()
    lab.copy_installation(installed)
    return lab.project()


@pytest.fixture(scope="session")
def redactor():
    return Redactor(load_rules())


@pytest.fixture
def reviewer(shop):
    with reviewer_for(shop) as server:
        yield server


@pytest.fixture
def studio(reviewer):
    return Studio(reviewer)


@pytest.fixture(scope="session")
def pg():
    if not postgres.programs():
        pytest.skip(postgres.ABSENT)
    with postgres.running() as running:
        yield running


@pytest.fixture
def team(pg, lab, installed):
    with closing(Team(pg, lab, installed)) as team:
        yield team
