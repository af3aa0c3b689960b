"""What-ifs on a log, and plans for traffic that does not exist yet. Both are one replay."""
