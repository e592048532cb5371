# The screen's winner beside its control, on new seeds and new questions: results/tydiqa-xquad.
root: runs/distilled-xquad
seeds: [1, 2]
options: -c configs/data/tydiqa-to-xquad.yaml -c configs/backbone/distilled-cpu.yaml
variants:
  distilled-baseline: --model.encoder.early_layer null
  distilled-early:
  distilled-no-syntax: -c configs/ablation/no-syntax.yaml
