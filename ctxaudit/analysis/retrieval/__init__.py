"""The chunks that a call sends: their scores, their copies and the question they serve."""
