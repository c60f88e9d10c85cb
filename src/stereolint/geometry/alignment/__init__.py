"""How the rows of one eye lie in the other: the model, the search for it in a pair, and one for a whole clip."""
