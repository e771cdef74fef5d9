"""The research tools that reach the web, from the host: search, visit and google_scholar."""
