"""Wording that messages share."""

MOST_ADVICE = 8  # Lines of it on a terminal.


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
