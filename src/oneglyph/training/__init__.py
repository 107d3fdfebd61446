"""Networks, recipes, the training loop and the search. Only this package imports torch."""
