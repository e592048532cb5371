"""Files of questions: one reader for SQuAD JSON, JSON Lines, Parquet, CSV and TSV."""

from isdg.corpora.corpus import Corpus, read_corpus
from isdg.corpora.notes import Note

__all__ = ["Corpus", "Note", "read_corpus"]
