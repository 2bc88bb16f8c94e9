"""The `database` loader against `pandas.read_sql`, with the same driver, on servers that start on this machine."""

import os
import sys
from contextlib import closing

import pandas as pd
from harness import HERE, call, heading, race, row
from inputs import business_file

from pla_flow import Context
from pla_flow_plugins.loaders.database.loader import Database

ROWS = int(os.environ.get("ROWS", 1_000_000))
COLUMNS = [
    "id int",
    "date date",
    *(f"{name} numeric(12, 2)" for name in ("amount", "balance")),
    *(f"{name} int" for name in ("age", "visits")),
    *(f"rate{at} double precision" for at in range(4, 8)),
    *(f"{name} varchar(20)" for name in ("plan", "channel", "region", "job", "product", "city", "label")),
]


def fill(server):
    """Make the table `unkeyed`, and the table `keyed`, which has the same rows and a primary key."""
    server.run(f"CREATE TABLE unkeyed ({', '.join(COLUMNS)})", f"CREATE TABLE keyed ({', '.join(COLUMNS)})")
    file = business_file(ROWS)
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        if server.dialect == "postgres":
            with cursor.copy("COPY unkeyed FROM STDIN CSV HEADER") as copy:
                copy.write(file.read_bytes())
        else:
            rows = pd.read_csv(file).astype(object)
            rows = rows.where(rows.notna(), None).to_numpy().tolist()
            cursor.executemany(f"INSERT INTO unkeyed VALUES ({', '.join(['%s'] * len(COLUMNS))})", rows)
    server.run("ALTER TABLE keyed ADD PRIMARY KEY (id)", "INSERT INTO keyed SELECT * FROM unkeyed")


def compare(title, server, table):
    def read_sql():
        with closing(server.connect()) as connection:
            return len(pd.read_sql(f"SELECT * FROM {table}", connection))

    loader = Database(url_env="BENCHMARK_URL", table=table)
    ours, theirs = race(call(lambda: len(loader.load(Context()))), call(read_sql), rounds=1)
    assert ours.result == theirs.result == ROWS
    row(title, "`pandas.read_sql`", ours, theirs, 2)


def databases():
    sys.path.append(str(HERE.parent / "tests"))
    from servers import mysql_server, postgres_server

    heading(f"The business file's {ROWS:,} rows in a database")
    for product, started in (("PostgreSQL", postgres_server), ("MariaDB or MySQL", mysql_server)):
        with started() as server:
            os.environ["BENCHMARK_URL"] = server.url
            fill(server)
            compare(f"{product}, with a primary key", server, "keyed")
            compare(f"{product}, with no key", server, "unkeyed")
