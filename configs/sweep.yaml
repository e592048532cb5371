# A W&B sweep over the rates and the batch size. Copy it, name your own config under `command`, then:
#   wandb sweep sweep.yaml && wandb agent ID
name: isdg-rates
method: bayes
run_cap: 20
metric: {name: val/best_f1, goal: maximize}
parameters:
  model.optimizer.lr: {distribution: log_uniform_values, min: 1.0e-5, max: 2.0e-4}
  model.optimizer.new_lr: {distribution: log_uniform_values, min: 1.0e-4, max: 2.0e-3}
  data.batch_size: {values: [8, 16]}
program: isdg
command:
  - ${env}
  - ${program}
  - fit
  - --config=configs/demo.yaml
  - --trainer.default_root_dir=runs/sweep
  - ${args}
