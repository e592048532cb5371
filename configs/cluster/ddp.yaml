# A copy of the model on every GPU of every node. `data.batch_size` counts windows per GPU:
# 4 on four GPUs make the paper's 16.
trainer:
  accelerator: gpu
  devices: auto
  strategy: ddp
  precision: bf16-mixed
data:
  batch_size: 4
  num_workers: 2
