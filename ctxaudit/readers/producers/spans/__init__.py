"""OpenTelemetry spans: the envelopes that they come in, and a file per attribute convention."""
