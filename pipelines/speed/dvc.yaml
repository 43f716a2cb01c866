# Run it on an otherwise idle Linux or macOS machine. It makes its own inputs, in a temporary folder.
stages:
  code:
    wdir: ../..
    cmd: >-
      pedcast hash-code data/code/speed.json pipelines.speed.run pipelines.speed.calls pipelines.speed.concourse
      pedcast.cli.app pedcast.models.social_stgcnn pedcast.models.ov_sktgcnn pedcast.models.ov_modes
    always_changed: true
    outs:
      - data/code/speed.json: {cache: false}

  speed:
    wdir: ../..
    cmd: python pipelines/speed/run.py --output data/reports/speed
    deps: [data/code/speed.json, src/pedcast/shipped/config.json, src/pedcast/shipped/weights.safetensors]
    params: [protocol, vision, models.social-stgcnn, models.ov-sktgcnn, models.ov-modes]
    outs:
      - data/reports/speed/speed.json: {cache: false}
      - data/reports/speed/speed.md: {cache: false}
