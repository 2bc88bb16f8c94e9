"""The sentences at the top of the report."""

from support import run_dir, stored, write


def test_the_page_counts_the_positive_rows_that_the_model_finds():
    write("rows.csv", "size,sold\n" + "".join(f"{row % 17},{int(row % 17 + row % 5 > 11)}\n" for row in range(200)))
    run = run_dir(
        load={"use": "csv", "path": "rows.csv"}, split={"test": 0.3}, train="logistic", report=["metrics", "html"]
    )
    (_, false_alarms), (missed, found) = stored(run / "metrics.json")["results"][0]["test"]["confusion"]
    page = (run / "report.html").read_text(encoding="utf-8")
    assert f"It finds {found} of the {found + missed} held-out rows where sold is 1." in page
    assert f"wrongly for {false_alarms} other row" in page
