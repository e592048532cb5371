# MiniLM on TyDiQA-GoldP: the baseline, full ISDG, and ISDG over random trees.
root: runs/minilm-tydiqa
seeds: [0, 1, 2]
options: -c configs/data/tydiqa.yaml -c configs/backbone/minilm.yaml --trainer.max_epochs 2
variants:
  baseline: -c configs/ablation/baseline.yaml
  isdg: -c configs/ablation/isdg.yaml
  scrambled: -c configs/ablation/scrambled.yaml
