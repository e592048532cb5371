# MiniLM on a part of SQuAD. The variants that docs/results.md shows are in results/squad-xquad.
root: runs/minilm-squad
seeds: [0]
options:
  -c configs/data/squad-subset.yaml -c configs/backbone/minilm.yaml --trainer.precision bf16-mixed
variants:
  minilm-baseline-fast-head: -c configs/ablation/baseline.yaml --model.optimizer.new_lr 5e-4
  minilm-baseline-fast:
    -c configs/ablation/baseline.yaml --model.optimizer.lr 2e-4 --model.optimizer.new_lr 1e-3
  minilm-hard: -c configs/ablation/hard.yaml
  minilm-hard-scrambled: -c configs/ablation/hard.yaml --model.inputs.trees scrambled
  minilm-baseline-short: >-
    -c configs/ablation/baseline.yaml --model.optimizer.lr 2e-4 --model.optimizer.new_lr 1e-3
    --data.train '{squad: {path: data/squad/short.json, lang: en}}'
