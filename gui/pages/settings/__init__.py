"""Where the records are kept, their backups, and what holds for the station and the lab."""
