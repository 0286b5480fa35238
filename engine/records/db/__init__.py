"""The database itself: SQLite or MySQL, its schema and its migrations."""
