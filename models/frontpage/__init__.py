"""The front-page scorer: four architectures behind one serving interface."""
