# Variants of MiniLM on TyDiQA-GoldP. Those that docs/results.md shows are in results/tydiqa.
root: runs/minilm-variants
seeds: [0]
options: -c configs/data/tydiqa.yaml -c configs/backbone/minilm.yaml --trainer.max_epochs 2
variants:
  minilm-baseline: -c configs/ablation/baseline.yaml
  minilm-baseline-fast-head: -c configs/ablation/baseline.yaml --model.optimizer.new_lr 5e-4
  minilm-baseline-fast:
    -c configs/ablation/baseline.yaml --model.optimizer.lr 2e-4 --model.optimizer.new_lr 1e-3
  minilm-pos: -c configs/ablation/pos.yaml
  minilm-local: -c configs/ablation/local.yaml
  minilm-isdg: -c configs/ablation/isdg.yaml
  minilm-scrambled: -c configs/ablation/scrambled.yaml
  minilm-hard: -c configs/ablation/hard.yaml
  minilm-gated: -c configs/ablation/gated.yaml --model.optimizer.new_lr 5e-4
