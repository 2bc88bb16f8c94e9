"""Real database servers. Each has a temporary folder, a free port on 127.0.0.1, and a user who needs a password."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGINT, SIGTERM
from urllib.parse import quote

import pytest

HOST, USER, PASSWORD, DATABASE = "127.0.0.1", "tester", "s3cret/p@ss", "test"
_OWNER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # the servers refuse to run as root


@dataclass(frozen=True)
class Server:
    dialect: str  # postgres or mysql
    port: int
    password: str = PASSWORD

    @property
    def url(self):
        scheme = "postgresql" if self.dialect == "postgres" else "mysql"
        return f"{scheme}://{USER}:{quote(self.password, safe='')}@{HOST}:{self.port}/{DATABASE}"

    def connect(self):
        """Give a connection that commits each statement, and takes several at once."""
        login = {"host": HOST, "port": self.port, "user": USER, "password": self.password, "autocommit": True}
        if self.dialect == "postgres":
            import psycopg

            return psycopg.connect(**login, dbname=DATABASE)
        import pymysql

        return pymysql.connect(**login, database=DATABASE, client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS)

    def run(self, *scripts):
        """Run the scripts in one new session, and give the rows of the last statement."""
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            for script in scripts:
                cursor.execute(script)
                while cursor.nextset():
                    pass
            return list(cursor.fetchall()) if cursor.description else []


@contextmanager
def postgres_server():
    programs = _installed("PostgreSQL", ["initdb"], Path("/usr/lib/postgresql").glob("*/bin")).resolve().parent
    server = Server("postgres", _free_port())
    with _folder() as folder:
        (folder / "password").write_text(PASSWORD)
        login = ["-U", USER, "--pwfile=password", "-A", "scram-sha-256"]
        _run(folder, [programs / "initdb", "-D", "data", *login, "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"])
        _run(folder, [programs / "postgres", "--single", "-D", "data", "postgres"], f"CREATE DATABASE {DATABASE}\n")
        line = [programs / "postgres", "-D", "data", "-h", HOST, "-p", str(server.port), "-k", "", "-F"]
        with _running(server, folder, line, stop=SIGINT):
            yield server


@contextmanager
def mysql_server():
    """Start MySQL or MariaDB: the one whose server comes first on the PATH."""
    program = _installed("MariaDB or MySQL", ["mysqld", "mariadbd"], [Path("/usr/sbin")])
    server = Server("mysql", _free_port())
    with _folder() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]
        if b"MariaDB" in _run(folder, [program, "--version"]):
            options += ["--innodb-log-file-size=8M"]
            _run(folder, [_installed("MariaDB", ["mariadb-install-db"], []), *options, "--skip-test-db"])
        else:
            _run(folder, [program, *options, "--initialize-insecure"])
            options += ["--mysqlx=OFF", "--skip-log-bin"]
        (folder / "start.sql").write_text(
            f"CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4;\n"
            f"CREATE USER '{USER}'@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO '{USER}'@'{HOST}' WITH GRANT OPTION;\n"
        )
        options += [f"--bind-address={HOST}", f"--port={server.port}", f"--socket={folder}/socket"]
        options += [f"--init-file={folder}/start.sql", "--skip-name-resolve", "--innodb-flush-log-at-trx-commit=0"]
        with _running(server, folder, [program, *options], stop=SIGTERM):
            yield server


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with mysql_server() as server:
        yield server


def _installed(product, names, other_folders):
    for folder in [*os.get_exec_path(), *other_folders] if os.name == "posix" else []:
        for name in names:
            if found := shutil.which(name, path=folder):
                return Path(found)
    stop = pytest.fail if os.environ.get("PLAFLOW_TEST_SERVERS") == "required" else pytest.skip
    stop(f"{product} is not installed")


def _free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory() as folder:
        if _OWNER:
            shutil.chown(folder, _OWNER)
        yield Path(folder)


def _run(folder, line, given=""):
    done = subprocess.run(line, cwd=folder, user=_OWNER, input=given.encode(), capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout


@contextmanager
def _running(server, folder, line, *, stop):
    log = folder / "log.txt"
    with log.open("w") as out, subprocess.Popen(line, cwd=folder, user=_OWNER, stdout=out, stderr=out) as process:
        try:
            deadline = time.monotonic() + 120
            while not _answers(server):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            process.send_signal(stop)


def _answers(server):
    import psycopg
    import pymysql

    with suppress(psycopg.OperationalError, pymysql.OperationalError):
        return server.run("SELECT 1") == [(1,)]
    return False
