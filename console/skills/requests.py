"""What the command and the page ask of the supervisor."""

import os
from contextlib import suppress
from pathlib import Path

from ...bridges.hosts import HOSTS
from ...protocol.bridge import SHARED_SKILLS
from ...protocol.errors import HardwonError
from ...protocol.messages import Dossier, Show
from ...protocol.skill_filings import SkillFile
from ...protocol.skill_requests import (
    CheckSkill,
    PromoteSkill,
    RepairSkill,
    RollBackSkill,
    ShowSkill,
)
from ...protocol.skills import Skill
from ..client import Client
from ..install import sites


def show(client: Client, name: str, with_locked: bool = False) -> Skill:
    return client.about_project(ShowSkill(name=name, with_locked=with_locked), Skill)


def check(client: Client, name: str, unsandboxed: bool) -> Skill:
    request = CheckSkill(request_id=_new_id(), name=name, path=_path(), unsandboxed=unsandboxed)
    return client.about_project(request, Skill)


def repair(
    client: Client, name: str, unsandboxed: bool, episode: str, allowance: dict[str, int]
) -> Skill:
    request = RepairSkill(
        request_id=_new_id(),
        name=name,
        path=_path(),
        unsandboxed=unsandboxed,
        episode=episode,
        allowance=allowance,
    )
    return client.about_project(request, Skill)


def promote(client: Client, candidate: str, gate: str, reviewed: bool) -> Skill:
    request = PromoteSkill(name=candidate, gate=gate, reviewed=reviewed, folders=folders(client))
    return client.about_project(request, Skill)


def roll_back(client: Client, name: str, version: int, to: int, reason: str) -> Skill:
    request = RollBackSkill(
        name=name, version=version, to=to, reason=reason, folders=folders(client)
    )
    return client.about_project(request, Skill)


def files_to_write(client: Client, name: str) -> list[str]:
    return [f"{folder}/{name}/SKILL.md" for folder in folders(client)]


def files_of(client: Client, id_: str) -> list[SkillFile]:
    """Of any memory. The admin is asked only of a skill, since most users never load it."""
    with suppress(HardwonError):  # A decision stands, and gets its receipt, without this.
        if client.about_project(Show(id=id_), Dossier).memory.tier == "skill":
            return show(client, id_).files
    return []


def files_left(client: Client, id_: str) -> list[SkillFile]:
    return [file for file in files_of(client, id_) if file.trouble]


def folders(client: Client) -> list[str]:
    here = sites.serving(client.home, Path(client.status().root))
    return sorted({HOSTS[site.host].skills_folder for site in here}) or [SHARED_SKILLS]


def _new_id() -> str:
    return os.urandom(12).hex()


def _path() -> list[str]:
    """A relative entry would be looked for in the folder that a model writes to."""
    return list(dict.fromkeys(filter(os.path.isabs, os.get_exec_path())))
