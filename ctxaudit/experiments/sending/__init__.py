"""Requests to an endpoint: each sent once, within a budget, with nothing run or stored there."""
