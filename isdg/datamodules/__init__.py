"""From examples to batches: subtokens, windows, the feature store and the DataModule."""
