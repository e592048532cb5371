# Small enough to train on a CPU. It is not one of the paper's backbones.
model:
  backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  backbone_config:
    # PyTorch's fused attention kernel for CPUs has no dropout; with any, it is not used.
    attention_probs_dropout_prob: 0.0
  optimizer:
    lr: 1.0e-4
    freeze_embeddings: true
