"""One loss a file. Each is called with (embeddings, labels, share of the run that is done)."""
