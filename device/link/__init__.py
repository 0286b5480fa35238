"""The link to an instrument: its port, reading thread, clocks, test sequence and journal."""
