"""Files of questions: JSON, JSON Lines, Parquet, tables, XQA and TyDi QA."""

from isdg.corpora.corpus import Corpus, open_corpus, read_corpus

__all__ = ["Corpus", "open_corpus", "read_corpus"]
