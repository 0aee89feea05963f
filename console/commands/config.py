"""`config`."""

import re
import sys
from argparse import Namespace
from getpass import getpass
from pathlib import Path
from typing import Any

from msgspec import json

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.settings import settings_file
from ...protocol.settings_guide import SETTINGS, VARIABLES
from ...protocol.spelling import did_you_mean
from .. import settings_editor
from ..client import caller
from ..colours import is_terminal, paint
from ..home import data_folder
from ..output import report

_VARIABLE = rf"{VARIABLES}\.([A-Za-z_][A-Za-z0-9_]*)"


def config(args: Namespace) -> None:
    if args.verb == "set" and args.key and "=" in args.key:
        args.key, _, value = args.key.partition("=")
        args.values = [value, *args.values]
    if (args.values and args.verb != "set") or (args.key and args.verb == "list"):
        args.usage_error("too many words")
    if not args.key and args.verb not in ("list", "explain"):
        args.usage_error(f"name the setting to {args.verb}")
    if args.verb in ("set", "unset"):
        for_people_only(caller(), "change the settings")
    verbs = {"list": _list, "get": _get, "set": _set, "unset": _unset, "explain": _explain}
    verbs[args.verb](args, data_folder())


def _key(args: Namespace) -> str:
    if args.key not in SETTINGS and not re.fullmatch(_VARIABLE, args.key):
        table, dot, name = args.key.partition(".")
        if table == VARIABLES:
            args.usage_error("the name of a variable has only letters, digits and _")
        guess = did_you_mean(args.key, [f"{VARIABLES}.{name}"] if dot else SETTINGS)
        args.usage_error(f"`{args.key}` is no setting.{guess}")
    return args.key


def _shown(value: object) -> str:
    return "?" if value is None else json.format(json.encode(value), indent=0).decode()


def _described(home: Path) -> dict[str, dict[str, Any]]:
    values = settings_editor.in_force(settings_editor.read(home))
    return {
        key: {"value": values[key], "default": s.default, "meaning": s.meaning, "limits": s.limits}
        for key, s in SETTINGS.items()
    }


def _list(args: Namespace, home: Path) -> None:
    described, lines = _described(home), [f"# {settings_file(home)}"]
    for key, each in described.items():
        if key == VARIABLES and each["value"]:
            lines += [f"{key}.{name} = {mask}" for name, mask in each["value"].items()]
        else:
            default = (
                f"  # default: {_shown(each['default'])}"
                if each["value"] != each["default"]
                else ""
            )
            lines.append(f"{key} = {_shown(each['value'])}{paint(default, 'dim')}")
    report(args, {"file": str(settings_file(home)), "settings": described}, *lines)


def _explain(args: Namespace, home: Path) -> None:
    keys = [_key(args).partition(".")[0]] if args.key else SETTINGS
    described = {key: each for key, each in _described(home).items() if key in keys}
    blocks = (
        f"{paint(key, 'bold')} = {_shown(each['value'])}\n  {each['meaning']}.\n"
        f"  It is {each['limits']}. The default is {_shown(each['default'])}."
        for key, each in described.items()
    )
    report(args, {"settings": described}, "\n\n".join(blocks))


def _get(args: Namespace, home: Path) -> None:
    key, _, variable = _key(args).partition(".")
    found = settings_editor.read(home)
    if (value := settings_editor.in_force(found)[key]) is None:
        fault = next((fault for fault in found.faults if fault.key == key), found.faults[0])
        raise HardwonError(fault.in_words(settings_file(home)))
    if variable and (value := value.get(variable)) is None:
        raise HardwonError(f"{variable} is not set. Run `hardwon config set {args.key}`.")
    shown = value if isinstance(value, str) else _shown(value)
    report(args, {"key": args.key, "value": value}, shown)


def _set(args: Namespace, home: Path) -> None:
    key, _, variable = _key(args).partition(".")
    if key.startswith("semantic"):  # With no model at hand, the encoder would only crash.
        raise HardwonError("Run `hardwon semantic on` or `off`, which also tries the model.")
    if key == VARIABLES and not variable:
        args.usage_error(f"name a variable, as in {VARIABLES}.OPENAI_API_KEY")
    if args.values[1:] if variable else not args.values:
        args.usage_error("give one value" if variable else f"give {SETTINGS[key].limits}")
    if variable:
        value, shown = _secret(args, variable), settings_editor.MASK
    else:
        value = shown = settings_editor.value_from(key, args.values)
    settings_editor.change(home, args.key, value)
    said = f"{args.key} = {shown if variable else _shown(shown)}"
    report(args, {"key": args.key, "value": shown}, said)


def _secret(args: Namespace, variable: str) -> str:
    """From the keyboard or a pipe, it gets into no shell's history and no list of processes."""
    try:
        if args.values:
            value = args.values[0]
        elif is_terminal(sys.stdin):
            value = getpass(f"{variable} (it is not shown): ").strip()
        else:
            value = sys.stdin.buffer.read().decode("utf-8-sig").strip() if sys.stdin else ""
    except (EOFError, UnicodeError):
        value = ""
    if not value or "\0" in value:
        raise HardwonError(f"No text was given for {variable}. Type it, or pipe it in as UTF-8.")
    return value


def _unset(args: Namespace, home: Path) -> None:
    is_faulty = any(fault.key == args.key for fault in settings_editor.read(home).faults)
    key = args.key if is_faulty else _key(args)
    settings_editor.change(home, key, None)
    default = SETTINGS[key].default if key in SETTINGS else None
    said = f"{key} is not set." if default is None else f"{key} = {_shown(default)}, the default"
    report(args, {"key": key, "value": default}, said)
