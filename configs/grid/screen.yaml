# A quick comparison of ways to read trees, with distilled mBERT on a sample of MLQA's dev sets.
root: runs/screen
seeds: [0]
options: -c configs/data/screen.yaml -c configs/backbone/distilled-cpu.yaml
variants:
  bare: --model.syntax none
  hard: --model.syntax isdg
  early-input: -c configs/ablation/early.yaml --model.encoder.early_layer 0
  early: -c configs/ablation/early.yaml --model.encoder.early_layer 3
