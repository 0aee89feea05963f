"""From a command's options to the reviewer and the terms that they name."""

import os
import re
from argparse import Namespace
from urllib.parse import urlsplit

import msgspec

from ...bridges.hosts import PROVIDERS
from ...protocol.admin import ENDPOINT, ModelRule, Reviewer, ReviewTerms
from ...protocol.errors import HardwonError
from ..system import NEEDED_VARIABLES

_RULES: dict[str, ModelRule] = {
    "default": "default",
    "first": "first",
    "conversation": "conversation",
}
_NETWORK = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_HOLDS_A_SECRET = r"://[^/]*@|[?&](?:\w*key|token)="
_REMEDY = "under [admin_environment] in config.toml"


def reviewer_from(args: Namespace, before: Reviewer, given: dict[str, str]) -> Reviewer:
    """What the options leave out stays as it was. `given` are the variables of config.toml."""
    provider = args.provider or (ENDPOINT if args.endpoint else before.provider)
    if provider != before.provider:
        before = Reviewer(provider=provider, since=before.since)
    rule, model = before.rule, before.model
    if args.model is not None:
        rule = _RULES.get(args.model.strip().lower(), "named")
        model = args.model.strip() if rule == "named" else ""
    if rule == "named" and not re.fullmatch(r"[\w@/][^\s\0]{0,199}", model):
        raise HardwonError(f"{model!r} is no model's name.")
    endpoint = (args.endpoint or before.endpoint).strip()
    if bool(endpoint) != (provider == ENDPOINT) or (endpoint and rule != "named"):
        raise HardwonError(
            "A server is given by `--endpoint URL --model NAME`, with no host's program."
        )
    if endpoint:
        _check_endpoint(endpoint)
    return Reviewer(
        provider=provider,
        rule=rule,
        model=model,
        endpoint=endpoint,
        environment=_environment(provider, given),
        since=before.since,
    )


def terms_from(args: Namespace, before: ReviewTerms) -> ReviewTerms:
    given = {name: getattr(args, name, None) for name in ReviewTerms.__struct_fields__}
    changes = {name: value for name, value in given.items() if value is not None}
    try:
        return msgspec.convert(msgspec.structs.asdict(before) | changes, ReviewTerms)
    except msgspec.ValidationError as error:
        rule, _, name = str(error).partition(" - at `$.")
        option = name.strip("`").replace("_", "-")
        raise HardwonError(f"--{option} must be {rule.rpartition('`')[2].strip()}.") from None


def describe(reviewer: Reviewer) -> str:
    model = {
        "default": "its default model",
        "first": "the first model seen in this project",
        "conversation": "the model of each conversation",
        "named": reviewer.model,
    }[reviewer.rule]
    return f"{reviewer.endpoint or reviewer.provider}, with {model}"


def _check_endpoint(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if re.search(_HOLDS_A_SECRET, url):
        raise HardwonError(f"The address holds a secret. Put that as OPENAI_API_KEY {_REMEDY}.")
    if not is_sound or re.search(r"[\s\0]", url):
        raise HardwonError(f"{url!r} is no address such as http://127.0.0.1:11434/v1.")


def _environment(provider: str, given: dict[str, str]) -> dict[str, str]:
    """Where things are, and no key: a run must not bill whichever account a shell had."""
    names = (
        *NEEDED_VARIABLES,
        *_NETWORK,
        *map(str.lower, _NETWORK),
        *PROVIDERS[provider].variables,
    )
    found = {name: value for name in names if name not in given and (value := os.environ.get(name))}
    for name, value in found.items():
        if re.search(_HOLDS_A_SECRET, value):
            raise HardwonError(
                f"{name} holds a secret, which Hardwon does not store. Put it {_REMEDY}."
            )
    return found
