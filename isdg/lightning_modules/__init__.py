"""The one LightningModule, its metric and its callbacks."""
