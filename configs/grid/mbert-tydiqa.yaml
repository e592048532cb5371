# The mBERT runs of docs/results.md, which are in results/tydiqa, by name.
root: runs/mbert-tydiqa
seeds: [0]
options: -c configs/data/tydiqa.yaml -c configs/backbone/mbert-cpu.yaml --trainer.max_epochs 2
variants:
  mbert-baseline: -c configs/ablation/baseline.yaml --model.optimizer.new_lr 5e-4
  mbert-isdg: -c configs/ablation/hard.yaml
