"""Ways to get a key's examples other than a picture of each."""
