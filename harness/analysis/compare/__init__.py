"""Several managers and runs side by side: a leaderboard, and the differences between its entries."""
