# Weights, gradients and optimiser state sharded over the GPUs, for backbones that outgrow one.
# FSDP needs GPUs, and this file has not been run on any.
trainer:
  accelerator: gpu
  devices: auto
  precision: bf16-mixed
  strategy:
    class_path: isdg.lightning_modules.sharding.BlockwiseFSDP
model:
  activation_checkpointing: true
data:
  batch_size: 4
  num_workers: 2
