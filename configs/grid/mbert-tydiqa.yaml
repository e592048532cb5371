# The mBERT runs of docs/results.md, which are in results/tydiqa, by name.
root: runs/mbert-tydiqa
seeds: [0]
options:
  -c configs/data/tydiqa-short.yaml -c configs/backbone/mbert-cpu.yaml --trainer.precision 32
variants:
  mbert-baseline: --model.syntax none
  mbert-early: --model.syntax early
  mbert-early-flat: --model.syntax early -c configs/ablation/no-syntax.yaml
