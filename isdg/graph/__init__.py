"""The inter-sentence dependency graph, in NumPy: relations, edges and root paths."""
