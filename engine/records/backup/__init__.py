"""Makes backups, and restores from them."""
