"""What a scan found, as data that is safe to print: the JSON report and the API's result."""

SCHEMA_VERSION = 1
