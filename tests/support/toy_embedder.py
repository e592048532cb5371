"""A sentence-transformers model that knows a few words in English and German."""

import numpy as np

MEANINGS = [
    "otter otters fischotter",
    "sleep schlafen",
    "pump pumpe",
    "pressure druck",
    "moth moths motten",
    "fly fliegen",
    "valve ventil",
    "many viele",
]


def save_embedder(folder, prompts=None, default_prompt_name=None):
    """Each meaning has an axis of its own, and unknown words have no vector."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    axes = {word: axis for axis, words in enumerate(MEANINGS) for word in words.split()}
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *axes])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.Whitespace(),
    )
    weights = np.eye(len(MEANINGS), dtype=np.float32)[[0, *axes.values()]]
    weights[0] = 0
    module = StaticEmbedding(tokenizer, embedding_weights=weights)
    model = SentenceTransformer(
        modules=[module], prompts=prompts, default_prompt_name=default_prompt_name, device="cpu"
    )
    model.save(str(folder), create_model_card=False)
    return folder
