"""Wide search, from WideSearch: fill a table from the web."""
