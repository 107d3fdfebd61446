"""Pages under review: what the user confirmed, and reading the rest again."""
