"""The network: a backbone, the ISDG encoder and the span head."""
