"""Tables as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from placerec_ros.core.errors import PlacerecError
from placerec_ros.core.names import clean_name
from placerec_ros.io.kinds import readable
from placerec_ros.io.samples import Warn

DELIMITERS = ",;\t"
MOST_TITLE_LINES = 50
LARGEST_TEXT = 256 << 20
UNITS = {"s", "sec", "seconds", "m", "metres", "meters", "rad", "radians"}
NO_VALUE = {"", "-", "nan", "na", "n/a", "#n/a", "none", "null"}
FORMULA = re.compile(r"'*[=+\-@\t\r]")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Thousands beyond doubt: the mark is no decimal one, or comes twice, or the other one follows.
THOUSANDS = re.compile(
    r"[-+]?\d{1,3}(?![.,]\d{3}$)(?P<mark>[.,'\s])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?"
)


def escape_cell(text: str) -> str:
    """Keep a spreadsheet from running text as a formula. `Table` undoes this."""
    return f"'{text}" if FORMULA.match(text) else text


def read_text(path: Path) -> str:
    with readable(path):
        if path.stat().st_size > LARGEST_TEXT:
            raise PlacerecError(f"{path} is too large; the limit is {LARGEST_TEXT >> 20} MB")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise PlacerecError(f"{path} is not UTF-8 text; save it as UTF-8") from None


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


class Table:
    """The rows below the first line that names the required columns."""

    def __init__(
        self, path: Path, required: Collection[str], optional: Collection[str], warn: Warn
    ) -> None:
        self.path = path
        lines = [f"{line}\n" for line in read_text(path).split("\n")]
        self._known = {*required, *optional}
        title_lines, self._delimiter, header = self._find_header(lines, required)
        self._check_header(header, title_lines + 1, warn)
        self.columns = [_column(heading) for heading in header]
        self.rows = self._read_rows(lines, title_lines + 1)
        if not self.rows:
            raise PlacerecError(f"{path} has no rows below its header; add some")
        cells = (_digits(cell) for row in self.rows for cell in row.cells.values())
        plain = (each for each in cells if NUMBER.fullmatch(each))
        sure = "".join(each for each in plain if not MAYBE_THOUSANDS.fullmatch(each))
        usual = ".," if self._delimiter == ";" else "."
        self._decimal_marks = [mark for mark in ".," if mark in sure] or list(usual)

    def error(self, line: int, problem: object) -> PlacerecError:
        return PlacerecError(f"{self.path}, line {line}: {problem}")

    def text(self, row: Row, column: str) -> str:
        cell = row.cells.get(column, "")
        return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell

    def place(self, row: Row) -> str:
        try:
            return clean_name(self.text(row, "place"))
        except PlacerecError as error:
            raise self.error(row.line, error) from None

    def number(self, row: Row, column: str) -> float | None:
        """The number in a cell, with a decimal point or comma, or None if there is nothing."""
        cell = self.text(row, column)
        digits = _digits(cell)
        if digits in NO_VALUE:
            return None
        if MAYBE_THOUSANDS.fullmatch(digits) and digits[-4] not in self._decimal_marks:
            raise self.error(
                row.line,
                f"{column} is {cell!r}, which may be thousands or a fraction; "
                "use decimal points throughout, and no thousands separators",
            )
        number = float(digits.replace(",", ".")) if NUMBER.fullmatch(digits) else math.nan
        if not math.isfinite(number):
            raise self.error(row.line, f"{column} is {cell!r}; give a plain number such as 12.5")
        return number

    def _find_header(
        self, lines: list[str], required: Collection[str]
    ) -> tuple[int, str, list[str]]:
        """The line and delimiter that name the most columns, since a title may name some too."""
        best, found = 0, None
        for index, line in enumerate(lines[:MOST_TITLE_LINES]):
            for delimiter in DELIMITERS:
                printable = line[: csv.field_size_limit()].replace("\0", "?")
                header = next(csv.reader([printable], delimiter=delimiter, skipinitialspace=True))
                columns = set(map(_column, header)) & self._known
                if columns.issuperset(required) and len(columns) > best:
                    best, found = len(columns), (index, delimiter, header)
        if not found:
            raise PlacerecError(
                f"{self.path} has no header that names the columns {','.join(required)}; add "
                "one, with commas, semicolons or tabs between the names"
            )
        return found

    def _check_header(self, header: list[str], line: int, warn: Warn) -> None:
        columns = [_column(heading) for heading in header]
        for heading, column in zip(header, columns, strict=True):
            unit = _parts(heading)[1]
            if column in self._known and columns.count(column) > 1:
                raise self.error(line, f"there are two columns {column!r}; remove one")
            if column in self._known and unit and unit not in UNITS:
                raise self.error(
                    line, f"the column {heading.strip()!r}: give seconds, metres and radians"
                )
        ignored = [column for column in columns if column and column not in self._known]
        if ignored and (absent := self._known - set(columns)):
            warn(
                f"{self.path}: ignoring the columns {', '.join(map(repr, ignored))}; "
                f"rename any that holds {' or '.join(sorted(absent))}"
            )

    def _read_rows(self, lines: list[str], skipped: int) -> list[Row]:
        rows: list[Row] = []
        # Strict mode would refuse a space after a closing quote.
        reader = csv.reader(lines[skipped:], delimiter=self._delimiter, skipinitialspace=True)
        line = skipped + 1
        try:
            for cells in reader:
                if row := self._row(line, cells, reader.line_num == len(lines) - skipped):
                    rows.append(row)
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; check its quotes, and save it as CSV") from None
        return rows

    def _row(self, line: int, cells: list[str], is_at_end: bool) -> Row | None:
        if is_at_end and cells and cells[-1].endswith("\n"):
            raise self.error(line, "a quote is never closed; close or remove it")
        cells = [cell.strip() for cell in cells]
        is_empty_or_units = all(cell.strip("()[]") in UNITS for cell in cells if cell)
        is_header_again = all(map(str.__eq__, map(_column, cells), self.columns))
        if is_empty_or_units or is_header_again:
            return None
        if any(cells[len(self.columns) :]):
            raise self.error(
                line,
                f"there are more cells than the header's {len(self.columns)}; "
                f"put quotes round any value that contains {self._delimiter!r}",
            )
        pairs = zip(self.columns, cells, strict=False)
        return Row(line, {column: cell for column, cell in pairs if column in self._known})


def _parts(heading: str) -> tuple[str, str]:
    """The name and the unit in a heading such as `X (m)`."""
    name, _, unit = heading.casefold().replace("[", "(").partition("(")
    return name.strip().lstrip("#").strip(), unit.strip(")] \n")


def _column(heading: str) -> str:
    return _parts(heading)[0]


def _digits(cell: str) -> str:
    digits = cell.lower().replace("\N{MINUS SIGN}", "-")
    grouped = THOUSANDS.fullmatch(digits)
    return digits.replace(grouped["mark"], "") if grouped else digits
