"""Episodes, protocols, intervals and reports."""
