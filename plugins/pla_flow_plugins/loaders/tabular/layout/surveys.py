"""Survey tools write a header of two or three rows. The first row names the columns."""

import re

from pla_flow.toolkit import is_quantity

_IMPORT_ID = re.compile(r'\{"*ImportId"')  # Qualtrics: short names, then the questions, then these
_ANSWER_KINDS = {"Response", "Open-Ended Response"}  # SurveyMonkey: the questions, then these or the choices


def header_rows(rows: list[list[str]]) -> range:
    """Give the positions of a survey's header rows. The range is empty for any other table."""
    for at, cells in enumerate(rows[1:10], 1):
        if any(cells) and all(_IMPORT_ID.match(cell) for cell in cells if cell):
            has_questions = at > 1 and sum(map(bool, rows[at - 2])) == sum(map(bool, cells))
            return range(at - 2 if has_questions else at - 1, at + 1)
        if _has_answer_kinds(rows[at - 1], cells, rows[at + 1 :]):
            return range(at - 1, at + 1)
    return range(0)


def _has_answer_kinds(questions: list[str], cells: list[str], below: list[list[str]]) -> bool:
    """`Response` may also be a column's name or a value. Then it has no question above it, or it recurs."""
    columns = [at for at, cell in enumerate(cells) if cell in _ANSWER_KINDS]
    if not columns or not all(at < len(questions) and questions[at] for at in columns):
        return False
    if any(row != cells and row[at : at + 1] == [cells[at]] for row in below for at in columns):
        return False
    is_under_id = not cells[0] and questions[0].lower().startswith("respondent")
    return len(columns) > 1 or len(cells) == 1 or is_under_id


def looks_like_questions(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the row has a question above most columns of short answers that repeat."""
    questions = repeating = 0
    for cell, *answers in zip(cells, *below, strict=False):
        if is_quantity(cell) or (cell and cell in answers):
            return False
        if answers and len(set(answers)) <= len(answers) * 2 / 3:
            is_long = len(cell.split()) > 2 + max(len(answer.split()) for answer in answers)
            questions += is_long or (len(cell) > 3 and cell.endswith(("?", "？")))
            repeating += 1
    return questions > repeating / 2
