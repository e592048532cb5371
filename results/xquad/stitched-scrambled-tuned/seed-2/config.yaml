seed_everything: 2
ckpt_path: runs/stitched-xquad/stitched-scrambled-tuned/seed-2/20261231-200518-549830-fit/checkpoints/last.ckpt
init_from: null
checkpoint_every: 1000
attention_batches: null
trainer:
  default_root_dir: runs/stitched-xquad/stitched-scrambled-tuned/seed-2
  max_epochs: 1
  precision: 32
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
  train:
    squad:
      path: data/short/squad.json
      lang: en
      question_lang: null
      scorer: null
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
      columns: null
  val: null
  test:
    xquad:
      path: data/short/xquad.*.json
      lang: null
      question_lang: null
      scorer: unicode
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
      columns: null
  predict: null
  holdout: 0.0
  parser: universal
  batch_size: 8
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
  backbone: stitched
  backbone_config:
    attention_probs_dropout_prob: 0.0
    hidden_dropout_prob: 0.0
  inputs:
    tokenization: native
    trees: scrambled
    tags: none
    window: 384
    step: 240
    question_length: 64
  encoder:
    upos: true
    entities: false
    local_layers: 1
    global_paths: true
    final_layers: 1
    mask: hard
    fusion: replace
    edges:
    - cross-sentence
    - cross-type
    path_length: 8
    dropout: 0.0
  optimizer:
    algorithm: adamw
    lr: 0.001
    new_lr: 0.0005
    weight_decay: 0.0001
    schedule: linear
    warmup: 0.1
    freeze_embeddings: false
    freeze_layers: 8
    average: 0.0
    average_warmup: false
  decoding:
    rules: fair
    max_answer_length: null
    no_answer_threshold: 1.0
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
  syntax: isdg
  lora:
    rank: 16
    alpha: null
    dropout: 0.0
  cache_frozen_layers: true
wandb:
  mode: null
  project: isdg
  name: null
  group: stitched-scrambled-tuned
