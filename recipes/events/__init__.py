"""Makes the shipped model of which stories tell one event."""
