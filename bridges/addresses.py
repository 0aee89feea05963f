"""The addresses of outside services, and the way to them."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit


def is_base_url(text: str) -> bool:
    with suppress(ValueError):
        url = urlsplit(text)
        is_web = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
        return is_web and not re.search(r"[\s?#]", text)
    return False


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def proxy_for(url: str, environment: Mapping[str, str]) -> str | None:
    parts, given = urlsplit(url), {name.lower(): value for name, value in environment.items()}
    spared = (name.strip().lstrip("*.").lower() for name in given.get("no_proxy", "").split(","))
    is_spared = any(name and f".{parts.hostname}".endswith(f".{name}") for name in spared)
    if is_spared or given.get("no_proxy") == "*" or is_loopback(url):
        return None
    return given.get(f"{parts.scheme}_proxy") or None
