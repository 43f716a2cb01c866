# Generated from ../../dvc.yaml by `python pipelines/generate.py`. Edit that file, not this one.
stages:
  check:
    wdir: ../..
    cmd: pedcast check --params pipelines/sites/params.yaml
    always_changed: true
    outs:
    - data/code/${dataset}:
        cache: false
    params:
    - pipelines/sites/params.yaml: null
  fetch:
    wdir: ../..
    cmd: pedcast fetch --params pipelines/sites/params.yaml
    always_changed: true
    outs:
    - data/raw/${dataset}:
        persist: true
        cache: false
  validate:
    wdir: ../..
    cmd: pedcast validate --params pipelines/sites/params.yaml
    deps:
    - data/raw/${dataset}
    - data/code/${dataset}/stages/validate.json
    - data/code/${dataset}/params/datasets.${dataset}.json
    outs:
    - data/tracks/${dataset}:
        cache: false
    - data/reports/${dataset}/data.md:
        cache: false
  graphs:
    wdir: ../..
    cmd: pedcast graphs --params pipelines/sites/params.yaml
    deps:
    - data/tracks/${dataset}
    - data/code/${dataset}/stages/graphs.json
    - data/code/${dataset}/params/protocol.json
    - data/code/${dataset}/params/vision.json
    - data/code/${dataset}/params/datasets.${dataset}.json
    outs:
    - data/graphs/${dataset}:
        cache: false
  train:
    wdir: ../..
    matrix:
      model: ${run.models}
      split: ${run.splits}
    cmd: pedcast train ${item.model} ${item.split} --params pipelines/sites/params.yaml
    deps:
    - data/graphs/${dataset}
    - data/code/${dataset}/${item.model}.json
    - data/code/${dataset}/params/seed.json
    - data/code/${dataset}/params/protocol.json
    - data/code/${dataset}/params/vision.json
    - data/code/${dataset}/params/models.${item.model}.json
    - data/code/${dataset}/params/datasets.${dataset}.splits.${item.split}.json
    outs:
    - data/models/${dataset}/${item.model}/${item.split}:
        cache: false
  evaluate:
    wdir: ../..
    matrix:
      model: ${run.models}
      split: ${run.splits}
    cmd: pedcast evaluate ${item.model} ${item.split} --params pipelines/sites/params.yaml
    deps:
    - data/graphs/${dataset}
    - data/models/${dataset}/${item.model}/${item.split}
    - data/code/${dataset}/${item.model}.json
    - data/code/${dataset}/stages/evaluate.json
    - data/code/${dataset}/params/protocol.json
    - data/code/${dataset}/params/datasets.${dataset}.json
    outs:
    - data/scores/${dataset}/${item.model}/${item.split}:
        cache: false
  report:
    wdir: ../..
    cmd: pedcast report --params pipelines/sites/params.yaml
    deps:
    - data/scores/${dataset}
    - data/code/${dataset}/stages/report.json
    - data/code/${dataset}/params/run.json
    - data/code/${dataset}/params/protocol.json
    - data/code/${dataset}/params/datasets.${dataset}.json
    outs:
    - data/reports/${dataset}/leaderboard.json:
        cache: false
    - data/reports/${dataset}/leaderboard.md:
        cache: false
    - data/reports/${dataset}/leaderboard.png:
        cache: false
    - data/reports/${dataset}/horizon.json:
        cache: false
    - data/reports/${dataset}/leaderboard-averages.json:
        cache: false
    - data/reports/${dataset}/leaderboard-splits.json:
        cache: false
  register:
    wdir: ../..
    cmd: pedcast register --params pipelines/sites/params.yaml
    deps:
    - data/reports/${dataset}/leaderboard.json
    always_changed: true
