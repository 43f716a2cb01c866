# The stages of ../../dvc.yaml, on Stanford Drone.
# Nothing is cached, or a bare `dvc pull` would fail on outputs that nobody has made.
stages:
  check:
    wdir: ../..
    cmd: pedcast check --params pipelines/sdd/params.yaml
    deps: [src/pedcast]
    params:
      - pipelines/sdd/params.yaml: [run.models, models]
      - models
      - vision
    outs:
      - data/code/${dataset}: {cache: false}

  fetch:
    wdir: ../..
    cmd: pedcast fetch --params pipelines/sdd/params.yaml
    always_changed: true # it looks at data/own; files that are already right are not fetched again
    params:
      - pipelines/sdd/params.yaml: ["datasets.${dataset}"]
    outs:
      - data/raw/${dataset}: {cache: false, persist: true}

  validate:
    wdir: ../..
    cmd: pedcast validate --params pipelines/sdd/params.yaml
    deps: ["data/raw/${dataset}", src/pedcast/pipeline/validate.py, src/pedcast/data]
    params:
      - pipelines/sdd/params.yaml: ["datasets.${dataset}"]
    outs:
      - data/tracks/${dataset}: {cache: false}
      - data/reports/${dataset}/data.md: {cache: false}

  graphs:
    wdir: ../..
    cmd: pedcast graphs --params pipelines/sdd/params.yaml
    deps:
      - data/tracks/${dataset}
      - src/pedcast/pipeline/graphs.py
      - src/pedcast/protocol.py
      - src/pedcast/scenes
      - src/pedcast/data/resample.py
    params: [vision]
    outs:
      - data/graphs/${dataset}: {cache: false}

  train:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    wdir: ../..
    cmd: pedcast train ${item.model} ${item.split} --params pipelines/sdd/params.yaml
    deps: ["data/graphs/${dataset}", "data/code/${dataset}/${item.model}.json"]
    params:
      - pipelines/sdd/params.yaml: [models, "datasets.${dataset}.splits.${item.split}"]
      - seed
      - vision
      - models.${item.model}
    outs:
      - data/models/${dataset}/${item.model}/${item.split}: {cache: false}

  evaluate:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    wdir: ../..
    cmd: pedcast evaluate ${item.model} ${item.split} --params pipelines/sdd/params.yaml
    deps:
      - data/graphs/${dataset}
      - data/code/${dataset}/${item.model}.json
      - data/models/${dataset}/${item.model}/${item.split}
      - src/pedcast/evaluation
      - src/pedcast/inference/forecaster.py
      - src/pedcast/models/separation.py
      - src/pedcast/pipeline/evaluate.py
    params:
      - pipelines/sdd/params.yaml: ["datasets.${dataset}"]
    outs:
      - data/scores/${dataset}/${item.model}/${item.split}: {cache: false}

  report:
    wdir: ../..
    cmd: pedcast report --params pipelines/sdd/params.yaml
    deps: ["data/scores/${dataset}", src/pedcast/evaluation, src/pedcast/pipeline/report.py]
    params:
      - pipelines/sdd/params.yaml: [run]
    outs:
      - data/reports/${dataset}/leaderboard.json: {cache: false}
      - data/reports/${dataset}/leaderboard.md: {cache: false}
      - data/reports/${dataset}/leaderboard.png: {cache: false}
      - data/reports/${dataset}/horizon.json: {cache: false}
      - data/reports/${dataset}/leaderboard-averages.json: {cache: false}

  register:
    wdir: ../..
    cmd: pedcast register --params pipelines/sdd/params.yaml
    deps: ["data/reports/${dataset}/leaderboard.json"]
    always_changed: true
