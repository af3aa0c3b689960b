"""One request as the model gets it."""
