# Early syntax beside its control, after a short fit: results/tydiqa-xquad.
root: runs/distilled-xquad
seeds: [1, 2]
options:
  -c configs/data/tydiqa-to-xquad.yaml -c configs/backbone/distilled-cpu.yaml --trainer.precision 32
variants:
  distilled-baseline: --model.syntax none
  distilled-early: --model.syntax early
  distilled-early-flat: --model.syntax early -c configs/ablation/no-syntax.yaml
