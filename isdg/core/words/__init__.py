"""Find words, sentences and answers in any script by rule, without a model."""
