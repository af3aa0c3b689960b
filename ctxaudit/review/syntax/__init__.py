"""Each language's parse tree to one small syntax, so that one tracer reads them all."""
