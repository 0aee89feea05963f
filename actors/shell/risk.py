"""Fixes that an agent must not be told to repeat before a person has seen them."""

import re

import re2

from ...protocol.memory import Hold
from .parts import Part, parts_of

_DOWNLOAD = r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest)\b"
_RUNNER = r"(?:/usr/bin/|/bin/|\b)(?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby|php|source|eval)\b"

_OFF = r"""["']?\s*[=:\s]\s*["']?(?:false|0|no|off|none|disable)\b"""
_ON = r"""["']?\s*[=:]\s*["']?(?:[^\s0f]|f[^a]|fa[^l])"""  # Neither false nor 0.

# Compiled on first use, and without regard to case: no hook waits for these.
_RISKS: dict[Hold, tuple[str, ...]] = {
    "pipes a download to a shell": (
        rf"{_DOWNLOAD}.*\|\s*(?:(?:sudo|env|-\w+|\w+=\S*)\s+)*{_RUNNER}",
        rf"(?:{_RUNNER}|\.\s).*(?:[$<]\(|`)\s*{_DOWNLOAD}",
        rf"{_DOWNLOAD}.*\.(?:sh|py)\b[\s\S]*\n\s*(?:{_RUNNER}|\./).*\.(?:sh|py)\b",
    ),
    "switches off verification": (
        r"--(?:no|skip|disable)[\w-]*(?:verif|check|ssl|tls|gpg|sign|integrity|sandbox)",
        r"--(?:insecure|allow-(?:insecure|unauthenticated|untrusted)|force-yes|unsafe|dangerously)",
        r"\bcurl\b.*\s-[a-z]*(?-i:k)[a-z]*\b|\bgit\s+commit\b.*\s-[a-z]?n[a-z]?\b",
        rf"(?:verify(?:.?(?:ssl|peer|certs?))?|strict.?ssl|reject.?unauthorized|sslmode){_OFF}",
        rf"(?:check.?hostname|gpg.?(?:check|sign)|HostKeyChecking|GOSUMDB|HUSKY|LEFTHOOK){_OFF}",
        rf"(?:no_?verify|skip.?(?:tls.?)?verify|insecure|GONOSUM\w*){_ON}",
        r"break.system.packages|trusted.host|core\.hooksPath|\bSKIP=\w|\bsetenforce\s+0",
        r"""_CA_BUNDLE=["']*\s|safe\.directory\s+["']?\*""",
    ),
    "raises rights": (
        r"""(?:^|[\s|;&("'/])(?:sudo|doas|pkexec|su|runas|chown|setcap|usermod)\s""",
        r"\bchmod\b.*(?:\s[0-7]?[0-7]{2}[2367]\s|\s[2467][0-7]{3}\s|[ao]\+r?w|\+s)",
        r"--privileged|--cap-add|(?:--user|-u)[=\s](?:root|0)\b|privileged:\s*true",
    ),
    "destroys data": (
        r"\bgit\b.*\b(?:reset\b.*--hard|clean\s.*-\w*f|restore\b|stash\s+(?:drop|clear))",
        r"\bgit\b.*\b(?:push\b.*\s(?:--force|-f\b|\+)|branch\s+(?-i:-D))",
        r"\bgit\b.*\bcheckout\s+(?:\S+\s+)?(?:--\s|\.|-f\b|--force)",
        r"\b(?:drop\s+(?:table|database|schema)|truncate\s|delete\s+from|dropdb|flush(?:all|db)?\b)",
        r"(?:db|database|migrate|schema)[\s:_-](?:reset|drop|fresh|wipe|rollback)",
        r"\b(?:make|just|task|run)\s+(?:reset|wipe|nuke|destroy|drop)\b",
        r"\balembic\s+downgrade|\bcp\s+/dev/null",
        r"(?:reset|drop|wipe)[:_-]?(?:db|database)|--(?:force-reset|accept-data-loss)",
        r"\b(?:mkfs|shred|rmtree)\b|\bdd\s.*\bof=|\s--?delete\b|-exec\s+rm\b",
        r"\bdown\b.*\s(?:-v|--volumes)\b|\b(?:volume|system)\s+(?:rm|prune)",
        r"\b(?:kubectl\s+delete|terraform\s+destroy|s3\s+r[mb])\b",
    ),
}

_OPTIONS = re2.Options()
_OPTIONS.encoding, _OPTIONS.max_mem = re2.Options.Encoding.LATIN1, 2**20
_OPTIONS.log_errors = False  # It would say on stderr that it falls back on a slower, linear way.

# What any build makes again.
_CACHE = re.compile(
    r"(?!/|~|\$|.*\.\.)(.*/)?"
    r"(node_modules(/.*)?|__pycache__|\.(pytest|mypy|ruff)_cache|\.(next|turbo|eslintcache))/?"
)


def risk_of(commands: list[str], settings: list[str]) -> Hold | None:
    """The risk of running `commands`, or of adding the lines of `settings` to a file."""
    text = "\n".join([*commands, *settings, ""])
    for risk, patterns in _RISKS.items():
        # With `re`, a pattern that has three `.*` takes minutes on a line of some kilobytes.
        if re2.compile(f"(?i){'|'.join(patterns)}".encode(), _OPTIONS).search(text.encode()):
            return risk
    parts = (part for command in commands for part in parts_of(command))
    return "destroys data" if any(map(_removes_files, parts)) else None


def _removes_files(part: Part) -> bool:
    names = ("rm", "unlink", "rimraf")
    words = part.words if part.readable else part.text.split()
    if not any(word.rpartition("/")[2] in names for word in words):
        return False
    files = [word for word in part.call.arguments if not word.startswith("-")]
    is_plain = part.readable and part.call.program in names
    return not (is_plain and files and all(map(_CACHE.fullmatch, files)))
