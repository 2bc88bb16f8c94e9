"""The SQL that differs between databases."""

import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pla_flow_plugins.exporters.sql.syntax import number, quoted, search

ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class FromClause(NamedTuple):
    tables: str  # what follows FROM
    columns: dict[str, str]  # the SQL of each column, by its name


class SqlDialect:
    """SQLite's dialect. It uses only what DuckDB and PostgreSQL also run, and the others change what they must."""

    title = "SQLite"
    most_results = 2000  # in one SELECT
    digits_in_text = 15  # of a stored number, after `as_text`

    def text(self, value: str) -> str:
        return quoted(value, "'")

    def name(self, identifier: str) -> str:
        return quoted(identifier, '"')

    def source(self, table: str, columns: Sequence[str]) -> FromClause:
        """The `t.` makes an absent column an error. Without it, SQLite would read the name as a text."""
        tables = ".".join(map(self.name, table.split("."))) + " AS t"
        return FromClause(tables, {column: f"t.{self.name(column)}" for column in columns})

    def as_text(self, column: str) -> str:
        """Give text that equals only the very same text, whatever the column's type and collation."""
        return f"CAST({column} AS VARCHAR)"

    def as_double(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE PRECISION)"

    def as_integer(self, value: str) -> str:
        return f"CAST({value} AS INTEGER)"

    def is_typed(self, column: str) -> str:
        """Whether a cell that looks like a number is stored as one, and not as text.

        SQLite sorts numbers before all text. DuckDB and PostgreSQL give a constant the type of the column beside it.
        """
        constant = self.as_text(f"coalesce(nullif({column}, {column}), ' 0')")
        return f"coalesce({column}, ' 0') < ' 0' OR {constant} <> ' 0'"

    def is_between(self, text: str, first: str, last: str) -> str:
        """Compare by the characters' codes. A database that sorts in another way finds only `first`."""
        first, last = self.text(first), self.text(last)
        return f"{text} BETWEEN {first} AND CASE WHEN 'B' < 'a' THEN {last} ELSE {first} END"

    def length(self, text: str) -> str:
        return f"length({text})"

    def joined(self, *texts: str) -> str:
        return " || ".join(texts)

    def ltrim(self, text: str, characters: str) -> str:
        return f"ltrim({text}, {self.text(characters)})"

    def rtrim(self, text: str, characters: str) -> str:
        return f"rtrim({text}, {self.text(characters)})"

    def trim(self, text: str, characters: str) -> str:
        return f"trim({text}, {self.text(characters)})"

    def has_only(self, text: str, characters: str) -> str:
        return f"{self.ltrim(text, characters)} = ''"

    def among(self, text: str, values: Iterable[str]) -> str:
        return f"{text} IN ({', '.join(map(self.text, values)) or 'NULL'})"

    def replaced(self, text: str, changes: Mapping[str, str]) -> str:
        for old, new in changes.items():
            if old != new:
                text = f"replace({text}, {self.text(old)}, {self.text(new)})"
        return text

    def pick(self, place: str, values: Sequence[float]) -> str:
        """Give the value at a place, counted from 1. The place NULL gives NULL."""
        return search(place, [str(at) for at in range(1, len(values) + 1)], [*map(number, values), "NULL"])


class DuckDbDialect(SqlDialect):
    title = "DuckDB"
    digits_in_text = 17

    def as_text(self, column: str) -> str:
        return f'{super().as_text(column)} COLLATE "binary"'

    def pick(self, place: str, values: Sequence[float]) -> str:
        return f"CAST('[{', '.join(map(_in_array, values))}]' AS DOUBLE[])[{place}]"


class PostgresDialect(SqlDialect):
    title = "PostgreSQL"
    most_results = 1664
    digits_in_text = 17

    def text(self, value: str) -> str:
        """After E, a backslash means the same whatever `standard_conforming_strings` is."""
        return "E" + quoted(value.replace("\\", "\\\\"), "'") if "\\" in value else quoted(value, "'")

    def source(self, table: str, columns: Sequence[str]) -> FromClause:
        """Find the column `Age` also as `age`, which is what PostgreSQL makes of a name without quotes.

        A name that a subquery's own table lacks is looked for around that subquery. So `exact` falls back on `folded`,
        and `folded` on `absent`, whose values are errors that name the column.
        """
        plain = super().source(table, columns)
        small = {column: column.translate(ASCII_LOWER) for column in columns}
        counts = Counter(small.values())
        unsure = [column for column in columns if small[column] != column and counts[small[column]] == 1]
        if not unsure:
            return plain
        absent, folded = [], []
        for column in unsure:
            error = self.as_integer("text " + self.text(f"the table has no column {column}"))
            absent.append(f"{error} AS {self.name(small[column])}")
            folded.append(f"{self.name(small[column])} AS {self.name(column)}")
        tables = (
            f"{plain.tables}, LATERAL (SELECT exact.* FROM\n"
            f"  (SELECT {', '.join(absent)}) AS absent,\n"
            f"  LATERAL (SELECT {', '.join(folded)} FROM (SELECT t.*) AS own) AS folded,\n"
            f"  LATERAL (SELECT {', '.join(map(self.name, unsure))} FROM (SELECT t.*) AS own) AS exact) AS found"
        )
        return FromClause(tables, plain.columns | {column: f"found.{self.name(column)}" for column in unsure})

    def as_text(self, column: str) -> str:
        """A cast would add `/32` to an IP address, which the server does not show."""
        shown = f"CASE WHEN pg_typeof({column}) = 'inet'::regtype THEN nullif(concat({column}), '')"
        return f'{shown} ELSE {super().as_text(column)} END COLLATE "default"'

    def is_between(self, text: str, first: str, last: str) -> str:
        return f'{text} COLLATE "C" BETWEEN {self.text(first)} AND {self.text(last)}'

    def pick(self, place: str, values: Sequence[float]) -> str:
        return f"(CAST('{{{', '.join(map(_in_array, values))}}}' AS DOUBLE PRECISION[]))[{place}]"


def _in_array(value: float) -> str:
    return number(value).strip("()")


class MySqlDialect(SqlDialect):
    """For MySQL and MariaDB, in any `sql_mode` that leaves their own syntax in place."""

    title = "MySQL"
    most_results = 360  # MySQL's rows on disk hold about 8,000 bytes, and a double takes about 20 as text
    digits_in_text = 17

    def text(self, value: str) -> str:
        """Bytes mean the same whatever the connection's character set, and whether or not a backslash escapes."""
        is_plain = value.isascii() and value.isprintable() and "\\" not in value
        return quoted(value, "'") if is_plain else f"_utf8mb4 X'{value.encode().hex()}'"

    def name(self, identifier: str) -> str:
        return quoted(identifier, "`")

    def as_text(self, column: str) -> str:
        """MySQL and MariaDB have different names for the exact collation. Each runs only its own comment."""
        collation = "/*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */"
        return f"CAST({column} AS CHAR CHARACTER SET utf8mb4) COLLATE {collation}"

    def as_double(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE)"

    def as_integer(self, value: str) -> str:
        return f"CAST({value} AS SIGNED)"

    def is_typed(self, column: str) -> str:
        return f"charset({column}) = 'binary'"

    def is_between(self, text: str, first: str, last: str) -> str:
        return f"{text} BETWEEN {self.text(first)} AND {self.text(last)}"

    def length(self, text: str) -> str:
        return f"char_length({text})"

    def joined(self, *texts: str) -> str:
        return f"concat({', '.join(texts)})"

    def ltrim(self, text: str, characters: str) -> str:
        return self._without(text, f"^{_run_of(characters)}")

    def rtrim(self, text: str, characters: str) -> str:
        return self._without(text, f"{_run_of(characters)}(?!.)")

    def trim(self, text: str, characters: str) -> str:
        return self._without(text, f"^{_run_of(characters)}|{_run_of(characters)}(?!.)")

    def pick(self, place: str, values: Sequence[float]) -> str:
        return f"elt({place}, {', '.join(map(number, values))})"

    def _without(self, text: str, pattern: str) -> str:
        """After `(?s)`, `(?!.)` is the very end. `$` would also match before a last line break."""
        return f"regexp_replace({text}, {self.text('(?s)' + pattern)}, '')"


def _run_of(characters: str) -> str:
    return "[" + "".join("\\" + char if char in "\\[]^-&:{}$" else char for char in characters) + "]+"


DIALECTS = {"sqlite": SqlDialect(), "duckdb": DuckDbDialect(), "postgres": PostgresDialect(), "mysql": MySqlDialect()}
