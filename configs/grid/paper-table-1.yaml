# Table 1 of the ISDG paper: XQuAD. It has not been run at full size.
# The three tables' grids share their root, so a cell that two of them have runs once.
root: runs/paper
seeds: [0]
variants:
  squad-mbert-baseline:
    -c configs/data/squad.yaml -c configs/backbone/mbert.yaml -c configs/ablation/baseline.yaml
  squad-mbert-isdg:
    -c configs/data/squad.yaml -c configs/backbone/mbert.yaml -c configs/ablation/isdg.yaml
  squad-xlmr-large-baseline:
    -c configs/data/squad.yaml -c configs/backbone/xlmr-large.yaml -c configs/ablation/baseline.yaml
  squad-xlmr-large-isdg:
    -c configs/data/squad.yaml -c configs/backbone/xlmr-large.yaml -c configs/ablation/isdg.yaml
  squad-mt5-large-baseline:
    -c configs/data/squad.yaml -c configs/backbone/mt5-large.yaml -c configs/ablation/baseline.yaml
  squad-mt5-large-isdg:
    -c configs/data/squad.yaml -c configs/backbone/mt5-large.yaml -c configs/ablation/isdg.yaml
