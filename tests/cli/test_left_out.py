"""A drafted workflow names its features, and still says why the other columns are left out."""

from support import plaflow, workflow, write


def people():
    rows = "".join(f"{row + 1},p{row}@example.org,{row * 7 % 23},same,{row % 5},{row % 3 > 0}\n" for row in range(90))
    return write("people.csv", f"id,contact: mail,age,no,shoe,left\n{rows}")


def test_a_drafted_run_gives_the_reasons_that_inspect_gives():
    plaflow("new", "workflow", people(), "--set", "ignore=shoe")
    # With one trainer, the run would not repeat what `new workflow` has just said.
    page = plaflow("run", "people.yaml", "--set", "report=metrics", "--set", "train=[additive, least_squares]").output
    for reason in ("'id' (row numbers)", "(e-mail addresses)", "(the same text in every row)", "'shoe' (`ignore`)"):
        assert reason in " ".join(page.split())
    assert "not in `features`" not in page


def test_a_reason_neither_leaves_a_column_out_nor_needs_it():
    load = {"use": "csv", "path": people(), "features": ["age"], "left_out": {"age": "old", "gone": "?", "shoe": "odd"}}
    said = " ".join(plaflow("run", workflow(load=load, train="logistic")).output.split())
    assert "'shoe' (odd)" in said and "(not in `features`)" in said and "(old)" not in said
