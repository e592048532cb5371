# Small enough to train on a CPU. It is not one of the paper's backbones.
model:
  backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  optimizer:
    lr: 1.0e-4
    freeze_embeddings: true
