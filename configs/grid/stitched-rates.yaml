# Two learning rates for each model of stitched-xquad.yaml, tried briefly and tested on MLQA dev.
# The bare model tries the adapters' rate, and the other two try that of their added layers.
root: runs/stitched-rates
seeds: [0]
options:
  -c configs/data/short-passages.yaml -c configs/backbone/stitched-cpu.yaml
  -c configs/data/short-passages-dev.yaml
variants:
  bare-low: --model.syntax none --model.optimizer.lr 4e-4
  bare-high: --model.syntax none --model.optimizer.lr 1e-3
  isdg-low:
    --model.encoder.fusion replace --model.encoder.dropout 0
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 1e-4
  isdg-high:
    --model.encoder.fusion replace --model.encoder.dropout 0
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 5e-4
  scrambled-low:
    --model.encoder.fusion replace --model.encoder.dropout 0 --model.inputs.trees scrambled
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 1e-4
  scrambled-high:
    --model.encoder.fusion replace --model.encoder.dropout 0 --model.inputs.trees scrambled
    --model.optimizer.lr 1e-3 --model.optimizer.new_lr 5e-4
  # These two show that the encoder stays unused behind the default gate.
  gated: --model.encoder.dropout 0 --model.optimizer.lr 1e-3
  gated-scrambled: --model.encoder.dropout 0 --model.optimizer.lr 1e-3 --model.inputs.trees scrambled
