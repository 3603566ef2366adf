"""Photo sets and splits, the case database, the catalogue of conditions, the shipped model."""
