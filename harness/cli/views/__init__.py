"""What the user sees in a terminal. No text from a model or a file is ever read as markup or as an escape."""
