"""The ways in which chunks are set apart."""

from enum import StrEnum


class Style(StrEnum):
    DOCUMENT = "document blocks"
    JSON = "JSON"  # bodies are the insides of JSON strings
    REPR = "Python objects"
    TAGS = "tags"
    HEADERS = "headers"
    ROWS = "rows"  # of a table, or in any form that must be kept as it is
    SEPARATORS = "separators"
    PARAGRAPHS = "paragraphs"  # a guess: they may all be one document's
    FRAMED = "framed"  # set apart from the instructions, but not from each other
    PLAIN = "plain"  # not at all: only the logged passages gave them away
