"""Setting an instrument up, and following its drift and its revisions."""
