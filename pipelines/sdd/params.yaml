# Stanford Drone, in the split of the TrajNet challenge. docs/data.md has its source and terms.
extends: ../../params.yaml
dataset: sdd
run:
  models: [constant-velocity, social-stgcnn, ov-sktgcnn, ov-modes]
  splits: [test]

models: # the others keep the main settings. On validation, this did better without stretched replays or simulated crowds.
  ov-modes:
    network:
      width: 192
      blocks: 2
      unit_floor: 0.07
      clearance: 0.3
      scene_clearance: 0.24
      tempering: 0.3
      best_weight: 0.2
    training:
      epochs: 48
      steps_per_epoch: 200
      batch_size: 1024
      balance: 0.5
      windows: partial
      optimiser: muon
      learning_rate: 0.006
      weight_decay: 0.1
      clip: 1.0
      bfloat16: true
      validate_every: 4
      augmentation:
        mirror: true
        scale: 0.4
        jitter: 0.1
        jitter_share: 0.4
        hide_share: 0.1
        forget_share: 0.8
        alone_share: 0.3
        strangers_share: 0.1
        replay: [-1.0]

datasets:
  sdd:
    reading:
      fps: 30
      columns: frame,id,x,y
    windows: all
    clean: false
    sources:
      github: https://raw.githubusercontent.com/xupei0610/SocialVAE/eb23cbae562bac2c2dcf0d81529e6ab2ac280962/data/sdd
    splits:
      test:
        [coupa_0, coupa_1, gates_2, hyang_0, hyang_1, hyang_3, hyang_8, little_0, little_1, little_2, little_3,
         nexus_5, nexus_6, quad_0, quad_1, quad_2, quad_3]
    recordings: # pixel is the Ratio of version A in the source's H_SDD.txt
      bookstore_0:
        file: train/bookstore_0.txt
        pixel: 0.038392063
        sha256: f522187446a36eb7ac929bf51a931787917be1a5cbd3adad4709cd5e7bcd21b4
      bookstore_1:
        file: train/bookstore_1.txt
        pixel: 0.039892913
        sha256: c7c2e145c49d78fcbb6eb4535a75c67b503f9be19379ba83f4bd14333114bc61
      bookstore_2:
        file: train/bookstore_2.txt
        pixel: 0.04062433
        sha256: 0b8d6383c7b40ad6c33889b7f4a5ac8321b0804ffc2b032fa9532c2652f6075d
      bookstore_3:
        file: train/bookstore_3.txt
        pixel: 0.039098596
        sha256: 18065be9993379e31724082a08ae22333e11e514c3a2bf19867ff0036d2c82fc
      coupa_3:
        file: train/coupa_3.txt
        pixel: 0.025524906
        sha256: 805376b9094956983b0808f248e330535d607bc810e358599fd38e781b987e72
      deathCircle_0:
        file: train/deathCircle_0.txt
        pixel: 0.04064
        sha256: 2ba3d9bfd119a220a012ff50fdf2a056fbdb92ea67a03eb621064ce13e6270b9
      deathCircle_1:
        file: train/deathCircle_1.txt
        pixel: 0.039076923
        sha256: c00dfb8e3ba47425ea0fbe477f546ea5376632e1b05270e0b603259a609757b5
      deathCircle_2:
        file: train/deathCircle_2.txt
        pixel: 0.03948382
        sha256: 35a04c8cdd3d1c9b5e1baa55ac54417060dc7904b37a686840c4dfb7aafd11de
      deathCircle_3:
        file: train/deathCircle_3.txt
        pixel: 0.028478209
        sha256: 2960b79965d196f38dbb0f2793fd6881af83268fa405dd55d635e81c60c92e2c
      deathCircle_4:
        file: train/deathCircle_4.txt
        pixel: 0.038980137
        sha256: ddb7c35de1e2b2fbd373345c8ebb9b7e65569f164995739e16b284838038367d
      gates_0:
        file: train/gates_0.txt
        pixel: 0.03976968
        sha256: af9b4eead9d9f4e17b85936893ca6db0c46e2a3f695ef4ce28e4580d7a28b48a
      gates_1:
        file: train/gates_1.txt
        pixel: 0.03770837
        sha256: a95d05cb4f389a2650abeb6d07d7002bf858c345b5e8baf2f30d1feac13e43fe
      gates_3:
        file: train/gates_3.txt
        pixel: 0.034515323
        sha256: 333b3db4991d7a7ac1f48aa41419ee3bce0acc5f342acf99a9eb12d3b8dcc94e
      gates_4:
        file: train/gates_4.txt
        pixel: 0.04412268
        sha256: 6a837c176c16dd1161b0e7bede28d85f90423a8dd7ea6ea3d1c474280ad455e8
      gates_5:
        file: train/gates_5.txt
        pixel: 0.0342392
        sha256: 4948ae45b717c91dc3f5e0674a09ce2e9f5a1278a73e3d1191a6120e7787e984
      gates_6:
        file: train/gates_6.txt
        pixel: 0.0342392
        sha256: 52890fab6fa3b4c2e1000fecf1cb3dcb51b2d91c07c972cc27b27f127e1e77bc
      gates_7:
        file: train/gates_7.txt
        pixel: 0.04540353
        sha256: a45a3f218e55e888ebe89a872f7653e5160f0e4e2cc24d028dd3c035a1d8d1db
      gates_8:
        file: train/gates_8.txt
        pixel: 0.045191525
        sha256: c849a3850044a9fa5649af9ca5ad8c5e82be49b4baf28cccb3abb7db7b34ca30
      hyang_4:
        file: train/hyang_4.txt
        pixel: 0.034265612
        sha256: 5168cba63405d27f02f2b2417e78d1c3766e97f9a31fa48b7a711b68fcd2010d
      hyang_5:
        file: train/hyang_5.txt
        pixel: 0.029655497
        sha256: 3732d7b28337d44a4987a7487796f060450cf28168ed3c8c45b601ab2c1026ac
      hyang_6:
        file: train/hyang_6.txt
        pixel: 0.052936449
        sha256: d81c94c75fef8248efe83ea8863e49bbea9a43b2c18e1273020a97c185826c15
      hyang_7:
        file: train/hyang_7.txt
        pixel: 0.03540125
        sha256: b988fcb8873f4c8289abef8145e96dbe275eaf090740d78dc6df734863abfacf
      hyang_9:
        file: train/hyang_9.txt
        pixel: 0.038031423
        sha256: 10670dd480ce98affd06a9109b3203ade99f6b654f1a65612cf40bf5b71f7a11
      nexus_0:
        file: train/nexus_0.txt
        pixel: 0.043986494
        sha256: f9338eccb9a0c46b5be7095b6e727957b1ead39cb6c4196c7610e057002e938a
      nexus_1:
        file: train/nexus_1.txt
        pixel: 0.043316805
        sha256: 83138417f47cf1acdd34161cb4da5848c82bac5b108612deffe7d365af17d454
      nexus_3:
        file: train/nexus_3.txt
        pixel: 0.045883871
        sha256: a7f529ba37788f1d417cd21593e53262588004609c73d5de7f248f83074c5757
      nexus_4:
        file: train/nexus_4.txt
        pixel: 0.045883871
        sha256: 3321a2d6476643a2b5ea7ff48c99ac61deb300fcff2969ba32b159d2c26eaa01
      nexus_7:
        file: train/nexus_7.txt
        pixel: 0.037106087
        sha256: e8aa91d3d56a3e83c0474d7654d83e10dde324c4dc564284d0edc7ffb73f4bf8
      nexus_8:
        file: train/nexus_8.txt
        pixel: 0.037106087
        sha256: 3f6eccbb794d3b07c514c0962d7224a76e7abc49bece293bc3f9e4b01a7e4e73
      nexus_9:
        file: train/nexus_9.txt
        pixel: 0.044917895
        sha256: d647b64d106f63264c37d9340fe1512480d3d5c88cd67e9e45d492affa66b7f3
      coupa_0:
        file: test/coupa_0.txt
        pixel: 0.027995674
        sha256: 4621c6475d6b4562b553bed5a049462302f1536d2b8fd856b1f000205469fabb
      coupa_1:
        file: test/coupa_1.txt
        pixel: 0.023224545
        sha256: 9f85b1a33c78dbcbd9e2144730b9ed931f17c02fce524618f3daffd148f37f22
      gates_2:
        file: test/gates_2.txt
        pixel: 0.037272793
        sha256: c5efaf1a2d6dad7d9b09db78c9802c452dc9367b9c010cb0557af1602abdc954
      hyang_0:
        file: test/hyang_0.txt
        pixel: 0.034749693
        sha256: 3cb7eaa77a8cee1f68bde6f9426141023d97ed69f04ad42ab047d2af28c5eb78
      hyang_1:
        file: test/hyang_1.txt
        pixel: 0.0453136
        sha256: a0d8f80007fb116f30f456a65c2b6d30be55e0dded8fbb300e4409a4ca73796e
      hyang_3:
        file: test/hyang_3.txt
        pixel: 0.056642
        sha256: 279ec158408307767bcce452b66fb026609fbae91c3dff4c834eb6b61a46b843
      hyang_8:
        file: test/hyang_8.txt
        pixel: 0.034592381
        sha256: 6c6bf0e1b91f25e09c19aa252147edbeb4831f0a1a0e40e34159970606c39d24
      little_0:
        file: test/little_0.txt
        pixel: 0.028930169
        sha256: b05abf3009811312b9d784a68c427aa909664e41140e22735fd5ff9d00e3f91c
      little_1:
        file: test/little_1.txt
        pixel: 0.028543144
        sha256: eea513b5cfc22cfc06a9f4de4fb187b6bb4f2a8b528c2f902d2a05859e0159f1
      little_2:
        file: test/little_2.txt
        pixel: 0.028543144
        sha256: 6c4cf4c1b28c281719e20b507939153d0e94d3f3bda32fdb5009d8019ec4fc38
      little_3:
        file: test/little_3.txt
        pixel: 0.028638926
        sha256: ec159998303aafe13b1fc2367bc15833cc91f32cf63bac33efd16fc1ce9be45a
      nexus_5:
        file: test/nexus_5.txt
        pixel: 0.045395745
        sha256: b76dac779934a4b7a583992d081da1fc38c3bcc03b99586e7bc10da08206ccc1
      nexus_6:
        file: test/nexus_6.txt
        pixel: 0.037929168
        sha256: 04c06b05900ec2ca4e2710493477727ac3d15b425124924fbfcf650531bf3ef4
      quad_0:
        file: test/quad_0.txt
        pixel: 0.043606807
        sha256: f03067d336ff2b04ed4323fdd3d94090f677829b8e76187499ca621bf51c3870
      quad_1:
        file: test/quad_1.txt
        pixel: 0.042530206
        sha256: 643011d85568af46096117e8eec31b3872477ab945eb448911e6556d985a05c4
      quad_2:
        file: test/quad_2.txt
        pixel: 0.043338169
        sha256: fee629c61dfeb12b3089b12afd030260a025d35f8fe68806e03c691baa8151f5
      quad_3:
        file: test/quad_3.txt
        pixel: 0.044396842
        sha256: c5d99e472e30c16f29968d4ce50c24dee1b4f852f47e9773dbfd8bce8f5f7311
