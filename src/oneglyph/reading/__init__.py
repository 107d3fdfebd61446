"""From proposed symbols and a key to labels, with what the document teaches."""
