"""States for PostgreSQL.

They run psql as the system's `user` (`postgres`, unless `db_host` is another machine), and log in as `db_user`
with `db_password`, to the database `maintenance_db`.
"""
