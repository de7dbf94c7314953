"""Building and analysing loop nests."""
