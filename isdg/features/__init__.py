"""Turn examples into windows of subtokens, and windows into batches."""
