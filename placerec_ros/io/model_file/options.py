"""Geometry and settings as JSON."""

import json
from dataclasses import asdict
from typing import TypeVar

from placerec_ros.core.settings import Options

Group = TypeVar("Group", bound=Options)


def to_json(options: Options) -> str:
    return json.dumps(asdict(options))


def from_json(kind: type[Group], text: str) -> Group:
    """Settings come and go between releases: unknown ones are dropped, missing ones default."""
    values = json.loads(text)
    return kind(**{name: values[name] for name, _, _ in kind.declared() if name in values})
