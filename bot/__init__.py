"""The edges: command line, settings, scheduler and chat adapters."""
