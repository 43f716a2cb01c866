# Generated from ../../dvc.yaml by `python pipelines/generate.py`. Edit that file, not this one.
stages:
  check:
    wdir: ../..
    cmd: pedcast check --params pipelines/baselines/params.yaml
    always_changed: true
    outs:
    - data/code/${results}:
        cache: false
    params:
    - pipelines/baselines/params.yaml: null
  train:
    wdir: ../..
    matrix:
      model: ${run.models}
      split: ${run.splits}
    cmd: pedcast train ${item.model} ${item.split} --params pipelines/baselines/params.yaml
    deps:
    - data/graphs/${dataset}
    - data/code/${results}/${item.model}.json
    - data/code/${results}/params/seed.json
    - data/code/${results}/params/protocol.json
    - data/code/${results}/params/vision.json
    - data/code/${results}/params/models.${item.model}.json
    - data/code/${results}/params/datasets.${dataset}.splits.${item.split}.json
    outs:
    - data/models/${results}/${item.model}/${item.split}:
        cache: false
  evaluate:
    wdir: ../..
    matrix:
      model: ${run.models}
      split: ${run.splits}
    cmd: pedcast evaluate ${item.model} ${item.split} --params pipelines/baselines/params.yaml
    deps:
    - data/graphs/${dataset}
    - data/models/${results}/${item.model}/${item.split}
    - data/code/${results}/${item.model}.json
    - data/code/${results}/stages/evaluate.json
    - data/code/${results}/params/protocol.json
    - data/code/${results}/params/datasets.${dataset}.json
    outs:
    - data/scores/${results}/${item.model}/${item.split}:
        cache: false
  report:
    wdir: ../..
    cmd: pedcast report --params pipelines/baselines/params.yaml --beside params.yaml
    deps:
    - data/scores/${results}
    - data/code/${results}/stages/report.json
    - data/code/${results}/params/run.json
    - data/code/${results}/params/protocol.json
    - data/code/${results}/params/datasets.${dataset}.json
    - data/scores/${dataset}
    - data/code/${dataset}/params/run.json
    outs:
    - data/reports/${results}/leaderboard.json:
        cache: false
    - data/reports/${results}/leaderboard.md:
        cache: false
    - data/reports/${results}/leaderboard.png:
        cache: false
    - data/reports/${results}/horizon.json:
        cache: false
    - data/reports/${results}/leaderboard-averages.json:
        cache: false
    - data/reports/${results}/leaderboard-splits.json:
        cache: false
    - data/reports/${results}/latency.png:
        cache: false
  register:
    wdir: ../..
    cmd:
    - pedcast register --params params.yaml
    - pedcast register --params pipelines/baselines/params.yaml
    deps:
    - data/reports/${results}/leaderboard.json
    always_changed: true
