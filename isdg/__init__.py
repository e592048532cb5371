"""Zero-shot cross-lingual extractive question answering."""
