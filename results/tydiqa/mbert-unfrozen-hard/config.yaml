# pytorch_lightning==2.6.6
seed_everything: 0
trainer:
  accelerator: auto
  strategy: auto
  devices: auto
  num_nodes: 1
  precision: bf16-mixed
  logger: null
  callbacks: null
  fast_dev_run: false
  max_epochs: 2
  min_epochs: null
  max_steps: -1
  min_steps: null
  max_time: null
  limit_train_batches: null
  limit_val_batches: null
  limit_test_batches: null
  limit_predict_batches: null
  overfit_batches: 0.0
  val_check_interval: null
  check_val_every_n_epoch: 1
  num_sanity_val_steps: 0
  log_every_n_steps: 20
  enable_checkpointing: null
  enable_progress_bar: null
  enable_model_summary: null
  accumulate_grad_batches: 2
  gradient_clip_val: 1.0
  gradient_clip_algorithm: null
  deterministic: null
  benchmark: null
  inference_mode: true
  use_distributed_sampler: false
  profiler: null
  detect_anomaly: false
  barebones: false
  plugins: null
  sync_batchnorm: false
  reload_dataloaders_every_n_epochs: 0
  default_root_dir: runs/mbert-isdg
  enable_autolog_hparams: true
  model_registry: null
model:
  backbone: google-bert/bert-base-multilingual-cased
  backbone_config:
    attention_probs_dropout_prob: 0.0
  inputs:
    tokenization: native
    trees: parsed
    tags: none
    window: 384
    step: 128
    question_length: 64
  encoder:
    upos: true
    entities: false
    local_layers: 1
    global_paths: true
    final_layers: 1
    mask: hard
    fusion: replace
    path_length: 8
    dropout: 0.1
  optimizer:
    algorithm: adamw
    lr: 3.0e-05
    new_lr: 0.0005
    weight_decay: 0.0001
    schedule: linear
    warmup: 0.1
    freeze_embeddings: true
    average: 0.0
    average_warmup: false
  decoding:
    max_answer_length: 30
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
data:
  train:
    tydiqa:
      path: data/tydiqa/tydiqa-goldp-v1.1-train.json
      lang: en
      question_lang: null
      scorer: null
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
  val: null
  test:
    tydiqa-en:
      path: data/tydiqa/tydiqa-goldp-v1.1-dev.json
      lang: en
      question_lang: null
      scorer: null
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
    tydiqa-fi:
      path: data/tydiqa/tydiqa-goldp-v1.1-dev.json
      lang: fi
      question_lang: null
      scorer: null
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
    tydiqa-ko:
      path: data/tydiqa/tydiqa-goldp-v1.1-dev.json
      lang: ko
      question_lang: null
      scorer: null
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
    tydiqa-ru:
      path: data/tydiqa/tydiqa-goldp-v1.1-dev.json
      lang: ru
      question_lang: null
      scorer: null
      parser: null
      ranker: null
      vectors: null
      sample: null
      sample_seed: 0
      weight: 1.0
  predict: null
  holdout: 0.05
  parser: stanza
  batch_size: 8
  eval_batch_size: 16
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
wandb:
  mode: null
  project: isdg
  name: null
  group: null
init_from: null
checkpoint_every: 1000
attention_batches: 0
ckpt_path: runs/mbert-isdg/20261227-094139-034060-fit/checkpoints/best.ckpt
verbose: true
weights_only: null
