"""Files of questions: JSON, JSON Lines, Parquet, tables, XQA and TyDi QA."""

from isdg.corpora.corpus import CorpusStream, open_corpus, read_corpus

__all__ = ["CorpusStream", "open_corpus", "read_corpus"]
