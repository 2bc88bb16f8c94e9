"""The `database` loader, on real servers."""

import csv
import json
import random
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote
from uuid import UUID

import pytest

from servers import HOST, PASSWORD
from support import inspect, latest, plaflow, predictions, process, refusal, run_dir, settings, stored, workflow, write

BRIEFLY = {"use": "averaged", "max_epochs": 3}
DATA = "database:SHOP_URL"
TYPES = {
    "postgres": "id int PRIMARY KEY, amount numeric(9,2), rate float8, member boolean, day date, seen timestamptz, "
    "token uuid, extra json, plan plan, town text, churned boolean",
    "mysql": "id int PRIMARY KEY, amount decimal(9,2), rate double, member bit(1), day date, seen timestamp NULL, "
    "token char(36), extra json, plan enum('basic', 'plus', 'pro'), town text, churned boolean",
}
NAMES = ["id", "amount", "rate", "member", "day", "seen", "token", "extra", "plan", "town", "churned"]


def customers(count=300):
    rng = random.Random(1)
    for id in range(1, count + 1):
        amount, rate, member = round(rng.uniform(0, 900), 2), rng.gauss(0, 1), rng.random() < 0.5
        plan = rng.choice(["basic", "plus", "pro", None])
        seen = datetime(2024, 1, 1) + timedelta(seconds=rng.randrange(10**7))
        churned = amount / 300 + rate + member + (plan == "pro") + rng.gauss(0, 0.5) > 2.4
        town = rng.choice(["Zürich", "北京", 'the "old" town, east', "two\nlines", "back\\slash", None])
        token, extra = str(UUID(int=rng.getrandbits(128))), json.dumps({"tier": rng.randrange(3)})
        yield id, amount if id % 17 else None, rate, member, seen.date(), seen, token, extra, plan, town, churned


@pytest.fixture(params=["postgres", "mysql"])
def server(request, monkeypatch, tmp_path):
    server = request.getfixturevalue(request.param)
    monkeypatch.setenv("SHOP_URL", server.url)
    monkeypatch.setenv("HOME", str(tmp_path))
    server.run("DROP TABLE IF EXISTS shop, other")
    if server.dialect == "postgres":
        server.run("DROP TYPE IF EXISTS plan; CREATE TYPE plan AS ENUM ('basic', 'plus', 'pro')")
    server.run(f"CREATE TABLE shop ({TYPES[server.dialect]})")
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO shop VALUES ({', '.join(['%s'] * len(NAMES))})", list(customers()))
    return server


only_postgres = pytest.mark.parametrize("server", ["postgres"], indirect=True)


def flow(**load):
    load = {"use": "database", "url_env": "SHOP_URL", **({} if "query" in load else {"table": "shop"}), **load}
    return workflow(load=load, split={"test": 0.3}, transform=["impute", "standardize"], train=BRIEFLY)


def status(file):
    return json.loads(plaflow("run", file, "--if-changed", "--json").stdout)["status"]


def dump(server):
    if server.dialect == "postgres":
        with server.connect() as connection, connection.cursor().copy("COPY shop TO STDOUT CSV HEADER") as copy:
            return write("dump.csv", b"".join(copy))
    rows = server.run(f"SELECT {', '.join(NAMES).replace('member', 'member + 0')} FROM shop")
    with Path("dump.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([NAMES, *rows])
    return Path("dump.csv")


def assert_not_stored(secret):
    files = [file for file in Path().rglob("*") if file.is_file() and file.name != ".plaflow.env"]
    assert files
    for spelling in (secret, quote(secret, safe="")):
        assert not [file for file in files if spelling.encode() in file.read_bytes()]


def test_typed_columns_give_the_model_of_a_csv_dump(server):
    file = dump(server)
    plaflow("new", "workflow", DATA, "--set", "table=shop")
    plaflow("new", "workflow", file)
    ours, theirs = run_dir("shop.yaml"), run_dir("dump.yaml")
    assert "columns: [day, seen]" in Path("shop.yaml").read_text()
    expected = predictions(theirs, file, "--keep", "token")
    assert len(expected) == 300
    assert predictions(ours, DATA, "--set", "table=shop", "--keep", "token") == expected
    assert predictions(ours, file, "--keep", "token") == expected
    scored = [
        json.loads(plaflow("evaluate", ours, *data, "--by", "plan", "--json").stdout)["models"]
        for data in ([DATA, "--set", "query=SELECT * FROM shop;"], [file])
    ]
    assert scored[0] == scored[1] and scored[0][0]["accuracy"] > 0.8
    assert_not_stored(PASSWORD)


@pytest.mark.parametrize("load", [{"table": "other"}, {"query": "SELECT * FROM other -- no ORDER BY"}])
def test_if_changed_and_reproduce_go_by_the_rows_in_any_order(server, load):
    columns = "plan, extra, amount, rate, churned"
    server.run(f"CREATE TABLE other AS SELECT {columns} FROM shop")
    file = flow(**load)
    assert status(file) == "ok"
    server.run(f"DELETE FROM other; INSERT INTO other SELECT {columns} FROM shop ORDER BY token")
    assert status(file) == "unchanged"
    plaflow("reproduce", latest())
    server.run("UPDATE other SET rate = rate + 0.001 WHERE amount > 800")
    assert "the data loaded by database (1) changed" in plaflow("reproduce", latest(), code=3).output
    assert status(file) == "ok"


@only_postgres
@pytest.mark.parametrize("change", ["day = day + 1", "town = 'Bern'", "seen = seen + interval '1 year'"])
def test_a_changed_date_text_or_split_column_is_a_change(server, change):
    steps = [{"use": "calendar", "columns": ["day"]}, {"use": "words", "columns": ["town"]}]
    load = {"use": "database", "url_env": "SHOP_URL", "table": "shop", "features": ["rate"]}
    file = workflow(load=load, split={"test": 0.3, "time": "seen"}, transform=steps, train=BRIEFLY)
    assert [status(file), status(file)] == ["ok", "unchanged"]
    server.run(f"UPDATE shop SET {change} WHERE id = 5")
    assert status(file) == "ok"


def test_swapped_labels_do_not_become_latest(server):
    good = run_dir(flow())
    server.run("UPDATE shop SET churned = NOT churned")
    plaflow("run", flow(), code=3)
    assert latest().resolve() == good.resolve()


def test_a_query_keeps_its_own_order(server):
    run = run_dir(flow())
    for query, ids in {
        "SELECT * FROM shop ORDER BY id DESC": range(300, 0, -1),
        "WITH s AS (SELECT *, '%' AS x FROM shop) SELECT * FROM s ORDER BY -id LIMIT 200; -- x": range(300, 100, -1),
        "SELECT * FROM (SELECT * FROM shop ORDER BY id DESC LIMIT 200) AS s": range(101, 301),
    }.items():
        assert [int(row["id"]) for row in predictions(run, DATA, "--keep", "id", "--set", f"query={query}")] == [*ids]


def test_odd_names_bytes_and_large_keys(server):
    mark, binary = ('"', "bytea") if server.dialect == "postgres" else ("`", "blob")
    name = f"{mark}Odd {mark}{mark}100% name{mark}"
    server.run(
        f"CREATE TABLE other (big bigint, {name} int, photo {binary}, y text)",
        f"INSERT INTO other SELECT {2**62} + id, id % 7, 'x', CASE WHEN id % 7 < 3 THEN 'a' ELSE 'b' END FROM shop",
    )
    schema = "public" if server.dialect == "postgres" else "test"
    found = inspect(DATA, table=f"{schema}.OTHER", ignore="big")
    assert [feature["name"] for feature in found["features"]] == [f"Odd {mark}100% name"]
    rows = predictions(run_dir(flow(table="other", ignore="big")), DATA, "--set", "table=other", "--keep", "big")
    assert [int(row["big"]) - 2**62 for row in rows] == list(range(1, 301))


def test_a_long_key_is_no_feature_and_is_kept_exactly_if_it_is_made_one(server):
    query = f"SELECT {2**62} + id AS order_id, rate, churned FROM shop"
    assert [feature["name"] for feature in inspect(DATA, query=query)["features"]] == ["rate"]
    run = run_dir(flow(query=query, features=["order_id", "rate"]))
    rows = predictions(run, DATA, "--set", f"query={query}", "--keep", "order_id")
    assert [int(row["order_id"]) - 2**62 for row in rows] == list(range(1, 301))


def test_a_table_may_be_named_with_the_quotes_of_sql(server):
    table = 'public."shop"' if server.dialect == "postgres" else "test.`shop`"
    assert inspect(DATA, table=table)["features"] == inspect(DATA, table="shop")["features"]


@only_postgres
def test_a_table_with_too_few_columns_is_refused(server):
    server.run("CREATE TABLE other ()")
    assert "other has no columns" in plaflow("inspect", DATA, "--set", "table=other", code=2).stderr
    refused = plaflow("inspect", DATA, "--set", "query=SELECT churned FROM shop", code=2)
    assert "no feature column beside the label. Add one." in refused.stderr


@only_postgres
def test_an_interval_is_a_number_of_hours(server):
    [feature] = inspect(DATA, query="SELECT id * interval '90 minutes' AS wait, churned FROM shop")["features"]
    assert feature["mean"] == pytest.approx(1.5 * 150.5)


def test_a_query_that_writes_is_refused_and_changes_nothing(server, tmp_path):
    server.run("DROP FUNCTION IF EXISTS wipe")
    if server.dialect == "postgres":
        server.run("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM shop; SELECT 1'")
    else:
        server.run("CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM other; RETURN 1; END")
    server.run("CREATE TABLE other AS SELECT id FROM shop")
    for query in [
        "DELETE FROM shop RETURNING *",
        "DROP TABLE shop",
        "WITH gone AS (DELETE FROM shop RETURNING *) SELECT * FROM gone",
        "SELECT * FROM shop; COMMIT; DELETE FROM shop",
        "SELECT * INTO copied FROM shop",
        "SELECT wipe() AS x, churned FROM shop",
    ]:
        assert "must be one SELECT statement that only reads" in plaflow("run", flow(query=query), code=2).stderr
    assert server.run("SELECT count(*) FROM shop JOIN other USING (id)") == [(300,)]


def test_mistakes_name_a_way_out(server):
    for options, words in [
        ({}, "no table is named"),
        ({"table": "shops"}, "has no table 'shops'. Name one with `table`, or give a `query`. The tables are: "),
        ({"query": "SELECT * FROM shop WHERE id < 0"}, "no rows"),
        ({"query": "SELECT nothing_here FROM shop"}, "nothing_here"),
        ({"query": "SELECT rate, rate, churned FROM shop"}, "'rate'"),
        ({"table": "shop", "query": "SELECT 1"}, "not both"),
    ]:
        assert words in plaflow("inspect", DATA, *settings(options), code=2).stderr


@contextmanager
def relay(server, midway):
    """Pass one connection on to the server. After a megabyte of rows call `midway`, or else cut the connection."""

    def pass_on(source, target, limit=None):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
                if limit is not None and (limit := limit - len(data)) < 0:
                    if midway is None:
                        break
                    limit = None
                    midway()
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        with listener.accept()[0] as client, socket.create_connection((HOST, server.port)) as onward:
            threading.Thread(target=pass_on, args=(client, onward), daemon=True).start()
            pass_on(onward, client, 1 << 20)

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield replace(server, port=listener.getsockname()[1]).url


@pytest.mark.slow_except("postgres")
@pytest.mark.parametrize("how", ["cut", "killed", "cancelled"])
def test_a_read_that_ends_midway_fails_the_run(server, how):
    def stop():
        if server.dialect == "postgres":
            function = "pg_terminate_backend" if how == "killed" else "pg_cancel_backend"
            server.run(f"SELECT {function}(pid) FROM pg_stat_activity WHERE application_name = 'plaflow'")
        else:
            [(id,)] = server.run("SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT CAST(%'")
            server.run(f"KILL {'CONNECTION' if how == 'killed' else 'QUERY'} {id}")

    # Its 60 MB are more than the sockets' buffers hold.
    file = flow(query="SELECT a.id, a.rate, repeat('x', 2000) AS pad, a.churned FROM shop a, shop b WHERE b.id <= 100")
    with relay(server, None if how == "cut" else stop) as url:
        said = process("run", file, code=2, env={"SHOP_URL": url}).stderr
    assert ("cannot read the query" if how == "cancelled" else "was lost") in said
    assert len(said.splitlines()) == 1
    assert not list(Path().glob("runs/*/*"))


@pytest.mark.slow
def test_a_small_memory_budget_gives_the_same_model(server):
    file = flow(query="SELECT a.id, b.id AS b, a.rate + b.rate AS r, a.town, a.token, a.churned FROM shop a, shop b")
    small, usual = (stored(run_dir(file, *more) / "metrics.json") for more in (["--memory", "1MB"], []))
    assert small == usual
    assert inspect(DATA, query="SELECT a.rate, a.town, b.churned FROM shop a, shop b")["rows"] == 90_000


def test_a_password_may_hold_any_sign(server, monkeypatch):
    password = "p@ss:w/ö#r d?&€"
    if server.dialect == "postgres":
        server.run(f"DROP ROLE IF EXISTS odd; CREATE ROLE odd LOGIN PASSWORD '{password}' IN ROLE pg_read_all_data")
    else:
        user = f"odd@'{HOST}'"
        server.run(f"CREATE USER IF NOT EXISTS {user} IDENTIFIED BY '{password}'; GRANT SELECT ON test.* TO {user}")
    scheme, place = server.url.partition(":")[0], server.url.partition("@")[2]
    for url in (
        f"{scheme}://odd:{password}@{place}",
        f"{scheme}+driver://odd:{quote(password)}@{place}",
        f"{scheme}://{place}?user=odd&password={quote(password)}",
    ):
        monkeypatch.setenv("SHOP_URL", url)
        assert inspect(DATA, table="shop")["rows"] == 300


def test_no_message_has_the_password_of_a_wrong_url(server, monkeypatch):
    scheme, place = server.url.partition(":")[0], server.url.partition("@")[2]
    for url in [
        *(
            f"{scheme}://tester:hunter{sign}hunter@{place}"
            for sign in ("", "@", "/", "#", "?a=", "%", "%00", "[", "\n")
        ),
        f"{scheme}://{HOST}:hunter/test",
        f"{scheme}://tester@{place}?password=hunter@hunter",
        f"{scheme}://tester@{place};password=hunter",
        f"{scheme}://tester@{place}?password=hunter&hunter",
        f"{scheme}:/tester:hunter@{place}",
        f"oracle://tester:hunter@{place}",
        f"host={HOST} password=hunter",
    ]:
        monkeypatch.setenv("SHOP_URL", url)
        said = plaflow("run", flow(), "--debug", code=2).output
        assert "SHOP_URL" in said and "hunter" not in said


def test_no_message_has_a_url_that_was_typed_in_the_wrong_place():
    url = f"postgresql://tester:hunter @/hunter@{HOST}/test"
    for command in (["inspect"], ["new", "workflow"]):
        for data in (url, f"database:{url}", url.replace("hunter", 100 * "hunter")):
            said = plaflow(*command, data, "--debug", code=2).output
            assert "database:SHOP_URL" in said and "hunter" not in said
    for load in (url, {"use": "csv", "path": url}, {"use": "database", "url": url}):
        assert "hunter" not in refusal(load=load, train="pla")
    for typed in (url, "password=hunter", "$SHOP_URL"):
        said = refusal(load={"use": "database", "url_env": typed, "table": "shop"}, train="pla")
        assert "expected the name of an environment variable" in said and "hunter" not in said


@pytest.mark.parametrize(("scheme", "driver"), [("postgres", "psycopg"), ("mysql", "pymysql")])
def test_a_missing_driver_is_named(monkeypatch, scheme, driver):
    monkeypatch.setenv("SHOP_URL", f"{scheme}://{HOST}/test")
    monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.delitem(sys.modules, f"pla_flow_plugins.loaders.database.{scheme}", raising=False)
    assert f'`database` extra, or run: pip install "{driver}' in plaflow("inspect", DATA, code=2).stderr.lower()


@only_postgres
def test_from_a_table_to_a_draft_a_scheduled_run_and_scores_in_the_database(server, monkeypatch):
    plaflow("new", "workflow", DATA, "--set", "table=shop")
    write("shop.yaml", Path("shop.yaml").read_text(encoding="utf-8") + 'schedule: {cron: "0 3 * * *", timezone: UTC}\n')
    assert "s3cret" not in plaflow("schedule", "install", "shop.yaml", "--print").output

    def tick(day, code):
        return plaflow("schedule", "tick", "shop.yaml", "--now", f"2027-03-0{day}T03:00+00:00", code=code).output

    monkeypatch.delenv("SHOP_URL")  # as under cron
    assert "put a line SHOP_URL=URL in the file ~/.plaflow.env" in tick(1, code=2)
    secrets = write(".plaflow.env", f"# the shop\nexport SHOP_URL='{server.url}'\n")
    secrets.chmod(0o644)
    assert "chmod 600" in plaflow("inspect", DATA, code=2).stderr
    secrets.chmod(0o600)
    tick(2, code=0)

    run = latest("runs/shop")
    query = plaflow("export", run, "--to", "sql", "--table", "shop", "--keep", "id", "--set", "dialect=postgres").stdout
    scored = server.run(f"SELECT id, prediction, probability FROM ({query.strip().rstrip(';')}) AS q ORDER BY id")
    expected = predictions(run, DATA, "--set", "table=shop", "--keep", "id")
    assert [row[:2] for row in scored] == [(int(row["id"]), row["prediction"]) for row in expected]
    assert [row[2] for row in scored] == pytest.approx([float(row["probability"]) for row in expected], abs=1e-5)
    assert len(scored) == 300
    assert_not_stored(PASSWORD)


def test_evaluate_judges_all_models_on_the_same_rows_of_a_changing_table(server, monkeypatch):
    from pla_flow_plugins.loaders.database.loader import Database

    plaflow("run", flow())
    run = latest()
    load = Database.load

    def load_and_change(self, context):
        table = load(self, context)
        server.run("UPDATE shop SET churned = NOT churned")
        return table

    monkeypatch.setattr(Database, "load", load_and_change)
    found = plaflow("evaluate", run, run, DATA, "--set", "table=shop", "--by", "plan", "--json")
    first, second = json.loads(found.stdout)["models"]
    assert first["accuracy"] == second["accuracy"] > 0.7
    assert first["groups"] == second["groups"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no cron")
def test_schedule_install_warns_of_a_url_that_a_scheduled_run_would_not_get(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    load = {"use": "database", "url_env": "SHOP_URL", "table": "shop"}
    file = workflow(load=load, test=load, train="pla", schedule={"cron": "0 3 * * *"})

    def warning():
        done = plaflow("schedule", "install", file, "--print")
        assert "s3cret" not in done.output and "SHOP_URL" not in done.stdout
        return done.stderr

    monkeypatch.delenv("SHOP_URL", raising=False)
    assert "SHOP_URL is not set" in warning()
    monkeypatch.setenv("SHOP_URL", "mysql://me:s3cret@127.0.0.1/shop")
    assert warning().count("SHOP_URL is set only in this shell") == 1
    secrets = write(".plaflow.env", "SHOP_URL=mysql://me:s3cret@127.0.0.1/old\n")
    secrets.chmod(0o644)
    assert "other users have access" in warning()
    secrets.chmod(0o600)
    assert "uses that of the file" in warning()
    write(".plaflow.env", "SHOP_URL=mysql://me:s3cret@127.0.0.1/shop\n")
    assert warning() == ""
