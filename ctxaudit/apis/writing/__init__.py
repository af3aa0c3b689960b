"""An edit back into a body: one algorithm, and a small writer for each format."""
