# The screen of docs/results.md that chose the default model. Its runs are in results/screen.
root: runs/screen
seeds: [0]
options: -c configs/data/screen.yaml -c configs/backbone/distilled-cpu.yaml
variants:
  bare: -c configs/ablation/early.yaml --model.encoder.early_layer null
  hard: --model.encoder.mask hard
  early-input: -c configs/ablation/early.yaml --model.encoder.early_layer 0
  early: -c configs/ablation/early.yaml --model.encoder.early_layer 3
