seed_everything: 0
ckpt_path: stitched2
init_from: null
checkpoint_every: 1000
attention_batches: 0
trainer:
  default_root_dir: runs/st3
  max_epochs: null
  precision: bf16-mixed
  max_steps: -1
  max_time: null
  gradient_clip_val: 1.0
  log_every_n_steps: 20
  enable_model_summary: false
  limit_train_batches: null
  limit_val_batches: null
  limit_test_batches: null
  limit_predict_batches: null
  accelerator: auto
  strategy: auto
  devices: auto
  num_nodes: 1
  logger: null
  callbacks: null
  fast_dev_run: false
  min_epochs: null
  min_steps: null
  overfit_batches: 0.0
  val_check_interval: null
  check_val_every_n_epoch: 1
  num_sanity_val_steps: null
  enable_checkpointing: null
  enable_progress_bar: null
  accumulate_grad_batches: 1
  gradient_clip_algorithm: null
  deterministic: null
  benchmark: null
  inference_mode: true
  use_distributed_sampler: true
  profiler: null
  detect_anomaly: false
  barebones: false
  plugins: null
  sync_batchnorm: false
  reload_dataloaders_every_n_epochs: 0
  enable_autolog_hparams: true
  model_registry: null
data:
  train: null
  val: null
  test:
    xquad:
      path: data/xquad/xquad.*.json
      lang: null
      question_lang: null
      scorer: unicode
      parser: null
      ranker: null
      vectors: null
      sample: 200
      sample_seed: 0
      weight: 1.0
      columns: null
  predict: null
  holdout: 0.0
  parser: auto
  batch_size: 16
  eval_batch_size: 4
  num_workers: 0
  parse_workers: 1
  ranker: null
  train_paragraphs: 16
  test_paragraphs: 5
  paragraph_words: 400
  sampled_paragraphs: 2
  distant_supervision: false
  hide_question: never
  tagger: spacy
  vectors: null
  vocabulary: null
  lang: null
  embedding_model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  query_prompt: null
  document_prompt: null
model:
  backbone: xlm-roberta-base+roberta-base-squad2
  backbone_config: null
  inputs:
    tokenization: native
    trees: parsed
    tags: none
    window: 384
    step: 240
    question_length: 64
  encoder:
    entities: false
  optimizer:
    algorithm: adamw
    lr: 3.0e-05
    new_lr: null
    weight_decay: 0.0001
    schedule: linear
    warmup: 0.1
    freeze_embeddings: false
    freeze_layers: 0
    average: 0.0
    average_warmup: false
  decoding:
    rules: fair
    max_answer_length: null
    no_answer_threshold: null
  activation_checkpointing: false
  reader: transformer
  documentqa:
    vector_width: 300
    word_length: 14
    character_width: 20
    filters: 100
    filter_width: 5
    hidden: 140
    dropout: 0.2
  loss:
    normalization: window
  syntax: none
  lora:
    rank: 0
    alpha: null
    dropout: 0.0
  cache_frozen_layers: false
wandb:
  mode: null
  project: isdg
  name: null
  group: null
