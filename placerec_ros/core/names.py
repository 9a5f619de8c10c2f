"""What a place may be called, and when two spellings are one place."""

import unicodedata

from placerec_ros.core.errors import PlacerecError

LONGEST_NAME = 200


def clean_name(text: str) -> str:
    """The name as it is stored: trimmed, in composed form, with single spaces. It may be empty."""
    name = unicodedata.normalize("NFC", text.strip())
    if len(name) > LONGEST_NAME:
        raise PlacerecError(
            f"the place name {name[:20]!r}... has {len(name):,} characters; "
            f"use at most {LONGEST_NAME}"
        )
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise PlacerecError(f"the place name {name!r} has unprintable characters; remove them")
    return " ".join(name.split())


def name_key(name: str) -> str:
    """Equal for all spellings of one place, such as `Kitchen` and `kitchen `."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


class Spellings:
    """Gives each place the spelling in which it first came."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        return self._first.setdefault(name_key(name), name)
