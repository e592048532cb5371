# The mBERT runs of docs/results.md, which are in results/tydiqa, by name.
root: runs/mbert-tydiqa
seeds: [0]
options: >-
  -c configs/data/tydiqa.yaml -c configs/backbone/mbert-cpu.yaml --trainer.max_epochs 2
  --trainer.precision bf16-mixed --model.optimizer.lr 3e-5 --model.optimizer.freeze_layers 0
  --model.optimizer.freeze_embeddings true
variants:
  mbert-baseline: -c configs/ablation/baseline.yaml
  mbert-isdg: -c configs/ablation/hard.yaml
