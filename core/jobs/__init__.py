"""Does the recurring work: polling, posting, counting votes and retraining."""
