# The mBERT runs of docs/results.md, which are in results/tydiqa, by name.
root: runs/mbert-tydiqa
seeds: [0]
options: -c configs/data/tydiqa-short.yaml -c configs/backbone/mbert-cpu.yaml
variants:
  mbert-baseline: --model.encoder.early_layer null
  mbert-isdg:
  mbert-no-syntax: -c configs/ablation/no-syntax.yaml
