"""Records made readable: one HTML file for a study or a trial, and a trial's rounds in the terminal."""
