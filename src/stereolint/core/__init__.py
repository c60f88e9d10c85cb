"""What every part shares: the pair, displays, results, categories, boxes, errors and files."""
