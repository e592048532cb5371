# The ISDG encoder on a model that reads well, beside the bare model and a control: results/xquad.
# stitched-rates.yaml chose the learning rates. Behind a gate, the encoder would stay unused.
root: runs/stitched-xquad
seeds: [1, 2]
options: -c configs/data/short-passages.yaml -c configs/backbone/stitched-cpu.yaml
variants:
  stitched-bare: --model.syntax none --model.optimizer.lr 1e-3
  stitched-isdg:
    --model.encoder.fusion replace --model.encoder.dropout 0
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 1e-4
  stitched-scrambled:
    --model.encoder.fusion replace --model.encoder.dropout 0 --model.inputs.trees scrambled
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 1e-4
  # The control above has the ISDG model's rate. This one has the rate that its own tries chose.
  stitched-scrambled-tuned:
    --model.encoder.fusion replace --model.encoder.dropout 0 --model.inputs.trees scrambled
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 5e-4
