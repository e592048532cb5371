"""Find a question's best documents, and the best paragraphs of those."""

from isdg.retrieval.base import RetrieverName
from isdg.retrieval.rankers import RankerName, select

__all__ = ["RankerName", "RetrieverName", "select"]
