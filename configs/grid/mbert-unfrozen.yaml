# The runs of docs/results.md that train all of mBERT's layers. They are in results/tydiqa, by name.
root: runs/mbert-unfrozen
seeds: [0]
options: >-
  -c configs/data/tydiqa.yaml -c configs/backbone/mbert-cpu.yaml --trainer.max_epochs 2
  --trainer.precision bf16-mixed --model.optimizer.lr 3e-5 --model.optimizer.freeze_layers 0
  --model.optimizer.freeze_embeddings true
variants:
  mbert-unfrozen-baseline: -c configs/ablation/baseline.yaml
  mbert-unfrozen-hard: -c configs/ablation/hard.yaml
