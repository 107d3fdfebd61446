"""Class folders, Omniglot and its splits."""
