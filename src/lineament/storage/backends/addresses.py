"""Database addresses, and how they are shown: never with their password."""

import re

_SCHEME = r"postgres(?:ql)?(?:\+\w+)?://"
_SECRETS = re.compile(rf"({_SCHEME}[^\s:/@]*):(?:\S*|[^/\n]*)@|([?&](?:ssl)?password=)[^&\s]*", re.IGNORECASE)


def is_address(name: str) -> bool:
    return bool(re.match(_SCHEME, name, re.IGNORECASE))


def without_passwords(text: str) -> str:
    """Hide the password of each database address in a text."""
    return (
        _SECRETS.sub(lambda match: f"{match[1]}:***@" if match[1] else f"{match[2]}***", text)
        if "://" in text
        else text
    )
