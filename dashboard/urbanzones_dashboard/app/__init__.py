"""The page as a whole, and the server."""
