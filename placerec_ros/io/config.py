"""The ROS parameter file, read strictly enough that no setting is silently lost."""

import difflib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from placerec_ros.core.errors import PlacerecError
from placerec_ros.io.paths import read_text

PARAMETERS = "ros__parameters"
# Sections for other nodes, as in a file shared with Nav2, are left alone.
OUR_SECTION = re.compile(r".*/(\*\*|placerec(/.*)?)|.*\*/(camera|projector|classifier|trainer)")
LAYOUT = f"put the settings under `/**:` and, indented, `{PARAMETERS}:`"


class _Loader(yaml.SafeLoader):
    """Takes `1e-3` for a number, as ROS does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]*\d[eE][-+]?\d+$"), list("-+.0123456789")
)


def read_config(path: Path, known_names: Collection[str]) -> dict[str, Any]:
    """The values that the file gives to placerec's parameters."""
    try:
        loader = _Loader(read_text(path))
        return _Walk(path, loader, known_names).values()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PlacerecError(
            f"{path}, line {line}: {error.problem}; write `name: value`, indented with spaces"
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise PlacerecError(f"{path} is not YAML in UTF-8; {LAYOUT}") from None


class _Walk:
    def __init__(self, path: Path, loader: _Loader, known_names: Collection[str]) -> None:
        self._path, self._loader, self._known = path, loader, known_names

    def values(self) -> dict[str, Any]:
        root = self._loader.get_single_node()
        if root is None:
            return {}
        sections = list(self._our_sections(root, ""))
        if not sections:
            raise PlacerecError(f"{self._path} has no section for placerec; {LAYOUT}")
        values: dict[str, Any] = {}
        for section in sections:
            for key, node in self._pairs(section):
                name, value = key.value, self._loader.construct_object(node, deep=True)
                self._check_name(key)
                if value is None:
                    raise self._error(key, f'{name} has no value; give one, or "" for no text')
                if values.setdefault(name, value) != value:
                    raise self._error(key, f"{name} is set twice; keep one")
        return values

    def _our_sections(self, node: yaml.Node, name: str) -> Iterator[yaml.Node]:
        is_ours = OUR_SECTION.fullmatch(name)
        for key, child in self._pairs(node):
            if key.value == PARAMETERS:
                yield from [child] if is_ours else []
            elif isinstance(child, yaml.MappingNode) and "param" not in key.value.lower():
                yield from self._our_sections(child, f"{name}/{key.value.strip('/')}")
            elif is_ours or key.value in self._known:
                raise self._error(key, f"{key.value!r} is out of place; {LAYOUT}")

    def _pairs(self, node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
        if node.tag.endswith(":null"):  # All its lines are commented out.
            return []
        if not isinstance(node, yaml.MappingNode) or any(
            not isinstance(key, yaml.ScalarNode) for key, _ in node.value
        ):
            raise self._error(node, f"expected `name: value`, with the space; {LAYOUT}")
        self._loader.flatten_mapping(node)
        return list(node.value)

    def _check_name(self, key: yaml.Node) -> None:
        if key.value not in self._known:
            close = difflib.get_close_matches(key.value.lower(), self._known, 1)
            remedy = (
                f"did you mean {close[0]}?" if close else f"use {', '.join(sorted(self._known))}"
            )
            raise self._error(key, f"there is no parameter {key.value!r}; {remedy}")

    def _error(self, node: yaml.Node, problem: str) -> PlacerecError:
        return PlacerecError(f"{self._path}, line {node.start_mark.line + 1}: {problem}")
