"""The instrument: profiles, the wire protocol, the test sequence and the simulator."""
