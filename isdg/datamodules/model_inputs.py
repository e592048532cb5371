"""What a model hands to the DataModule."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from isdg.features.windows import Featurizer
from isdg.graph.edge_types import EdgeType
from isdg.models.architectures import Architecture
from isdg.models.decoding import Decoder
from isdg.models.settings import DataDefaults

UNTRAINED_HEAD = (
    "the span head is untrained, so its answers would be random. Give a checkpoint, such as "
    "--ckpt_path best, or a backbone that already answers questions. Such a backbone keeps its "
    "head unless model.encoder.fusion is `replace`."
)


@dataclass(frozen=True, kw_only=True)
class ModelInputs:
    """`defaults` are the model's own training settings, which apply where the user gives none."""

    architecture: Architecture
    edge_types: Sequence[EdgeType]
    decoder: Decoder
    shares_softmax: bool
    defaults: DataDefaults
    has_trained_head: bool = field(compare=False)

    @property
    def featurizer(self) -> Featurizer:
        return self.architecture.featurizer(self.edge_types)
