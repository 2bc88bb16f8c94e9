"""The `database` loader: a table or a query of a PostgreSQL, MySQL or MariaDB server."""
