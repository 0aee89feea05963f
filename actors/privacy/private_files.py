"""Files and commands whose whole content is secret. Of these only the name is kept."""

import re
from collections.abc import Sequence

from ..patterns import any_of
from ..shell.parts import Part
from ..shell.vocabulary import PRINTERS
from .redactor import MARK

_NAMES = (
    r"\.env(?!.*\.(?:example|sample|template|dist)$)(?:[.*-][^/]*|rc)?|[^/]+\.env|\.dev\.vars",
    r"[^/]*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|tfvars)|id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*",
    r"\.(?:netrc|npmrc|pypirc|pgpass|git-credentials)|\.?(?:credential|secret)s?\.(?:json|ya?ml|toml)",
    r"\.aws/credentials|\.kube/config|\.docker/config\.json|proc/[^/]+/environ",
)
_PRIVATE = re.compile(rf"(?i)(?:^|[/:=])(?:{'|'.join(_NAMES)})$")
_PRINTS_SECRETS = any_of(
    r"(?:^| )printenv\b|\b(?:exec|run|ssh) (?:.* )?env$",
    r"^(?:set|export|declare|typeset)(?: -[px]+)?$",
    r" auth (?:print-\S+-)?token\b",
    r"^(?:echo|printf) .*\$\{?\w*(?:KEY|TOKEN|SECRET|PASS)",
)
_CODE_READS_SECRETS = any_of(
    r"""["'/]\.env["']|dotenv_values""",
    r"\b(?:os\.environ|process\.env)\b(?:\.items|(?![.\[]))",
)
_SEARCH_HIT = re.compile(r"(?m)^(\S*(?:\.env[\w.]*|\.pem|\.key|\.npmrc|\.netrc))([:-]).*")


def is_private(path: str) -> bool:
    return bool(_PRIVATE.search(path))


def prints_secrets(part: Part) -> bool:
    call = part.call
    if _PRINTS_SECRETS.search(" ".join(part.words)) or call.program in ("env", "printenv"):
        return True
    if _CODE_READS_SECRETS.search(call.code or part.stdin):
        return True
    reads = [*call.arguments, *(path for operator, path in part.redirects if operator == "<")]
    reader = call.program in (*PRINTERS, "tee", "openssl") or "cat" in part.words
    shows = call.program == "git" and call.purpose == "look"
    # The pattern in `grep process.env src` and the filter in `jq .key` only look like such files.
    files = [word for word in reads if word not in ("process.env", ".key", "import.meta.env")]
    return (reader or shows or not part.readable) and any(map(is_private, files))


def without_private_hits(output: str) -> str:
    """A search through a whole folder prints lines of its private files, behind their names."""
    if not any(name in output for name in (".env", ".pem", ".key", ".npmrc", ".netrc")):
        return output
    return _SEARCH_HIT.sub(
        lambda hit: f"{hit[1]}{hit[2]}{MARK}" if is_private(hit[1]) and "=" in hit[0] else hit[0],
        output,
    )


def without_private_content(command: str, parts: Sequence[Part]) -> str:
    """A command that writes a private file spells out what goes into it."""
    in_place = [part for part in parts if part.call.program in ("sed", "perl")]
    files = [path for part in parts for path in part.writes]
    if not any(map(is_private, files + [word for part in in_place for word in part.words])):
        return command
    for part in parts:
        contents = [part.stdin.strip(), part.call.code]
        if part.call.program in ("echo", "printf") or part in in_place:
            contents += [w for w in part.call.arguments if w[:1] != "-" and not is_private(w)]
        for content in filter(None, contents):
            if content not in command:  # It was typed with escapes.
                return f"{MARK} > {next(filter(is_private, [*files, *part.words]), '')}"
            command = command.replace(content, MARK)
    return command
