# Run it on an otherwise idle machine. It makes its own inputs, in a temporary folder.
stages:
  speed:
    wdir: ../..
    cmd: python pipelines/speed/run.py --output data/reports/speed
    deps:
      - pipelines/speed/calls.py
      - pipelines/speed/concourse.py
      - pipelines/speed/run.py
      - src/pedcast
    params: [models, vision]
    outs:
      - data/reports/speed/speed.json: {cache: false}
      - data/reports/speed/speed.md: {cache: false}
