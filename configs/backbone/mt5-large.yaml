model:
  backbone: google/mt5-large
  optimizer:
    lr: 1.0e-4
    schedule: drop
