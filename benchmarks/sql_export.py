"""Times the SQL export in each database, on servers with their default settings."""

import sys
import time
from contextlib import ExitStack

import harness
import numpy as np
import pandas as pd

import pla_flow

ROWS, MOST_SECONDS = 10_000, 5


def _rows(classes, numbers):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=ROWS)
    cells = rng.normal(size=(classes, numbers))[labels] + rng.normal(size=(ROWS, numbers))
    rows = pd.DataFrame(cells.round(4)).add_prefix("x")
    for name in ("town", "trade"):
        rows[name] = [f"{name} {code}" for code in (labels + rng.integers(5, size=ROWS)) % 20]
    return rows, labels


def sql():
    sys.path.append(str(harness.HERE.parent / "tests"))
    from exported import DIALECTS, dialect_of, session, table_sql
    from servers import mysql_server, postgres_server

    print(f"\n### The SQL export on {ROWS:,} rows (target: at most {MOST_SECONDS} s)\n")
    print(f"| Classes | Binned numbers | {' | '.join(DIALECTS)} |\n|--:|--:|{'--:|' * len(DIALECTS)}")
    with ExitStack() as stack:
        engines = ["sqlite", "duckdb", stack.enter_context(postgres_server()), stack.enter_context(mysql_server())]
        for classes, numbers in ((2, 10), (10, 10), (30, 10), (30, 20)):
            rows, labels = _rows(classes, numbers)
            model = pla_flow.fit("logistic", rows, labels, transform=["impute", "bins"]).model
            types = {"id": "INTEGER"} | {name: "DOUBLE PRECISION" if name[0] == "x" else "TEXT" for name in rows}
            cells = []
            for engine in engines:
                text = pla_flow.export(model, "sql", keep="id", dialect=dialect_of(engine))
                with session(engine, table_sql(engine, "data", types, rows.itertuples())) as rows_of:
                    began = time.perf_counter()
                    answers = rows_of(text)
                    seconds = time.perf_counter() - began
                assert [answer[1] for answer in sorted(answers)] == model.predict(rows).tolist()
                if seconds > MOST_SECONDS:
                    harness.misses.append(f"{classes} classes and {numbers} numbers in {dialect_of(engine)}")
                cells.append(f"{seconds:.2f} s{' **missed**' if seconds > MOST_SECONDS else ''}")
            print(f"| {classes} | {numbers} | {' | '.join(cells)} |", flush=True)
