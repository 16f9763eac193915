"""The SQLite store: its schema, its migrations and all the SQL. Nothing here loads numpy."""
