"""What kind of change an edit is."""

import re

from ...protocol.events import Edit
from ..patterns import any_of
from ..privacy.private_files import is_private

_SETTINGS = (
    r"(?:requirements|constraints)[\w.-]*\.(?:txt|in)|requirements/[^/]+|setup\.py|Pipfile",
    r"(?:package|composer|deno|turbo|nx|biome|[jt]sconfig[\w.-]*|pyrightconfig)\.jsonc?",
    r"go\.(?:mod|work)|Gemfile|mix\.exs|pom\.xml|[^/]+\.(?:gemspec|csproj|cabal|gradle(?:\.kts)?)",
    r"(?:GNU)?[Mm]akefile|[Jj]ustfile|CMakeLists\.txt|Dockerfile[\w.-]*",
    r"(?:(?:docker-)?compose|environment|pnpm-workspace|config|settings)[\w.-]*\.(?:ya?ml|json)",
    r"[^/]+\.(?:toml|ini|cfg|conf|properties|config\.\w+)|config/.+\.(?:ya?ml|json)",
    r"\.[\w-]+(?:rc(?:\.\w+)?|-versions?)|\.[\w.-]+\.(?:ya?ml|json)|\.env\.\w+",
)
_SETTING = re.compile(rf"(?:^|/)(?:{'|'.join(_SETTINGS)})$")
_NOT_THE_PROJECTS = re.compile(r"^/|(?:^|/)(?:fixtures?|testdata|node_modules|\.venv)/")
_PROSE = re.compile(r"(?i)\.(?:md|rst|adoc)$|(?:^|/)(?:LICENSE|\.gitignore)$")
_SILENCES = any_of(
    r"\b(?:noqa|nolint|nosec|NOLINT)\b|\b(?:type|pyright|mypy|ty): ?ignore|@ts-[ien]",
    r"(?:pylint: ?|eslint-|rubocop:|shellcheck )disable|(?:biome|prettier)-ignore",
    r"#!?\[(?:allow\(|ignore)|@(?:SuppressWarnings|Disabled|Ignore|skip)|\bt\.Skip",
    r"\b(?:pytest|mark|unittest|it|test|describe)\.(?:skip|xfail|importorskip)|\bx(?:it|test)\(",
)
_SILENCES_BY_SETTING = any_of(
    r"""(?i:ignore|exclude|deselect|\bskip|disable)|\|\| true|WithNoTests|-[mk] ["']?not\b""",
    r"""["'](?:off|warn)["']|:\s*(?:off|warn)\b|(?i:strict|check|noImplicit|noUnused)\w*\W+[Ff]alse""",
    r"""^\s*["']?[A-Z]{1,4}\d{3,4}["']?,?\s*(?:#.*)?$""",  # A rule's code, added to some list.
)


def is_setting(edit: Edit) -> bool:
    """Is it a manifest or configuration of this checkout, which another can be given as well?"""
    named = bool(_SETTING.search(edit.path)) or is_private(edit.path)
    return named and not _NOT_THE_PROJECTS.search(edit.path)


def is_prose(edit: Edit) -> bool:
    return bool(_PROSE.search(edit.path))


def silences_a_check(edit: Edit) -> bool:
    pattern = _SILENCES_BY_SETTING if is_setting(edit) else _SILENCES
    before, after = (
        sum(bool(pattern.search(line)) for line in side) for side in (edit.removed, edit.added)
    )
    grew = len("".join(edit.added)) > len("".join(edit.removed))
    return after > before or (after > 0 and is_setting(edit) and grew)
