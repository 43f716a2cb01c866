# Many real sites, and the model that ships. docs/sites.md has each site's source and terms.
extends: ../../params.yaml
dataset: sites
run:
  models: [constant-velocity, linear, ov-modes]
  splits: [all]

models:
  ov-modes:
    network:
      width: 192
      blocks: 3
      best_weight: 1.0
      scene_clearance: 0.24
      track_quality: true
      walls: true
      kinds: true
      leaving: true
      leaver_weight: 0.45
      tempering: 0.6
    training:
      epochs: 48
      steps_per_epoch: 250
      batch_size: 1024
      balance: 0.5
      windows: partial
      targets: [pedestrian, cyclist, vehicle]
      optimiser: muon
      learning_rate: 0.006
      weight_decay: 0.1
      clip: 1.0
      bfloat16: true
      validate_every: 8
      augmentation:
        mirror: true
        scale: 0.3
        forget_share: 0.4
        alone_share: 0.2
        strangers_share: 0.05
        omit_share: 0.15
        rider_share: 0.04
        parked_share: 0.1
        trackers: 12
        buildings: 300
        streets: 80

datasets:
  sites:
    windows: all
    sites: # data with non-commercial or research-only terms may never have the role train
      ethucy: {role: train, reading: {fps: 25, columns: "frame,id,x,y"}}
      dut: {role: train, reading: {fps: 23.98}}
      hannover:
        role: train
        reading: {fps: 2, scale: 0.0472017393, columns: "frame,id,x,y,kind", kinds: "1=pedestrian,2=cyclist,3=vehicle"}
      edinburgh: {role: train, reading: {strict: false}}
      thor: {role: train, reading: {columns: "time,id,x,y"}}
      juelich-corridor: {role: train, every: 3, reading: {fps: 16, unit: cm, columns: "id,frame,x,y"}}
      juelich-junction: {role: train, every: 2}
      atc: {role: validate, every: 11, reading: {columns: "time,id,x,y"}}
      sdd-mixed: {role: validate}
      pets09: {role: validate, reading: {fps: 7}}
      hamburg: {role: test}
      juelich-corner: {role: test, reading: {fps: 16, unit: cm, columns: "id,frame,x,y"}}
    splits:
      all: [hamburg, eo-240-050-240, eo-240-100-240, eo-240-150-240, eo-300-050-300, eo-300-100-300, eo-300-150-300]
    recordings:
      biwi_eth:
        site: ethucy
        file: ethucy/biwi_eth.txt
        mirror_path: ethucy/biwi_eth.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/biwi_eth.txt
        sha256: cf8d3fd342a15f409ebc2a1fc76b91a0f06390bd21f1e11410f3859331ab082b
      biwi_hotel:
        site: ethucy
        file: ethucy/biwi_hotel.txt
        mirror_path: ethucy/biwi_hotel.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/biwi_hotel.txt
        sha256: 9caa771bb9153d6b809dd0916b6f86761b641e6bbb15e766c1de3133fbbb7fcf
      students001:
        site: ethucy
        file: ethucy/students001.txt
        mirror_path: ethucy/students001.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/students001.txt
        sha256: a6d87f278d94136fe39b8be91555487a29ac77259ae403b9dba2d5c18caf7b5b
      students003:
        site: ethucy
        file: ethucy/students003.txt
        mirror_path: ethucy/students003.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/students003.txt
        sha256: e25798b660634330aa89f8bb259425de720e84d0873902726c1d1f4ccff21d6c
      crowds_zara01:
        site: ethucy
        file: ethucy/crowds_zara01.txt
        mirror_path: ethucy/crowds_zara01.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/crowds_zara01.txt
        sha256: 1147a1962a09abfb86f28c6cddcac862e095a0cf129b3016385b69eacdd09d85
      crowds_zara02:
        site: ethucy
        file: ethucy/crowds_zara02.txt
        mirror_path: ethucy/crowds_zara02.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/crowds_zara02.txt
        sha256: 8a649d0f8c9ae75c87c4d23a85f892786b0aa30266e996c7be03e69dafff22ff
      crowds_zara03:
        site: ethucy
        file: ethucy/crowds_zara03.txt
        mirror_path: ethucy/crowds_zara03.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/crowds_zara03.txt
        sha256: 16b3e899932c4baacd07f45013d5b921f90bc5a29eb2b0fe42f4d7c904ac3108
      uni_examples:
        site: ethucy
        file: ethucy/uni_examples.txt
        mirror_path: ethucy/uni_examples.txt
        url: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data/uni_examples.txt
        sha256: 61f432c0ab3070ed0ef150fbeabcd7baf839cab5495a46e6105bd747f0a092a7
      dut-intersection_01:
        site: dut
        file: dut/intersection_01_traj_ped_filtered.csv
        others: [dut/intersection_01_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_01_traj_ped_filtered.csv
        sha256: b3988fb36cfe346e5a8d292f97fc4f010e1ff81d267762e9f8ec112c67f9c059
      dut-intersection_02:
        site: dut
        file: dut/intersection_02_traj_ped_filtered.csv
        others: [dut/intersection_02_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_02_traj_ped_filtered.csv
        sha256: 59161ad72901af914bfb233fd3e1c829f550fa352ecc078ccc2d4e5cf8337948
      dut-intersection_03:
        site: dut
        file: dut/intersection_03_traj_ped_filtered.csv
        others: [dut/intersection_03_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_03_traj_ped_filtered.csv
        sha256: b56d6e10fd4bbe42aaafa47ceb678775fce7651fa9d1858631e667bef9688bd7
      dut-intersection_04:
        site: dut
        file: dut/intersection_04_traj_ped_filtered.csv
        others: [dut/intersection_04_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_04_traj_ped_filtered.csv
        sha256: 430418fa3e2b44c6744755115792437aea2bc929cce8f1fff00aed435cee682a
      dut-intersection_05:
        site: dut
        file: dut/intersection_05_traj_ped_filtered.csv
        others: [dut/intersection_05_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_05_traj_ped_filtered.csv
        sha256: 214425a4ddf292c6c2bc857f419d762db9079ef0d5d773cd192034fc1a171a48
      dut-intersection_06:
        site: dut
        file: dut/intersection_06_traj_ped_filtered.csv
        others: [dut/intersection_06_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_06_traj_ped_filtered.csv
        sha256: b8d2f94a9c5e59c7897bdd0d18e9388aa5aa8d39ecd7630f854611a9aa65d178
      dut-intersection_07:
        site: dut
        file: dut/intersection_07_traj_ped_filtered.csv
        others: [dut/intersection_07_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_07_traj_ped_filtered.csv
        sha256: 7754c1bb52da5690bb48d77ee3af2cad0f2ddb0e0f12deaf7531e5e7cbb2ed64
      dut-intersection_08:
        site: dut
        file: dut/intersection_08_traj_ped_filtered.csv
        others: [dut/intersection_08_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_08_traj_ped_filtered.csv
        sha256: 4ca8a1c2bb4ebd78f867ca05051da205931eaea96a5a79340eab14b9d24275bc
      dut-intersection_09:
        site: dut
        file: dut/intersection_09_traj_ped_filtered.csv
        others: [dut/intersection_09_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_09_traj_ped_filtered.csv
        sha256: 8c3c1e33cba7ae37ed36fb0e851182304da1718d136334215e736a3db36e0e7e
      dut-intersection_10:
        site: dut
        file: dut/intersection_10_traj_ped_filtered.csv
        others: [dut/intersection_10_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_10_traj_ped_filtered.csv
        sha256: 92c380b3927a9839dd169408367110802666130fce1f4d363508f482a350e72c
      dut-intersection_11:
        site: dut
        file: dut/intersection_11_traj_ped_filtered.csv
        others: [dut/intersection_11_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_11_traj_ped_filtered.csv
        sha256: b6476272e87e64a7c8871992439582fec206d21999d94eef0ba2c119af015785
      dut-intersection_12:
        site: dut
        file: dut/intersection_12_traj_ped_filtered.csv
        others: [dut/intersection_12_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_12_traj_ped_filtered.csv
        sha256: 4315a62de6be93c32cd8f126e7f128cc1c6aab09e993b53aa6075225650f0fdf
      dut-intersection_13:
        site: dut
        file: dut/intersection_13_traj_ped_filtered.csv
        others: [dut/intersection_13_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_13_traj_ped_filtered.csv
        sha256: 6a3a23c744e0a420ae493ffa3a8272eb763c533e807e80d9b0a8cdefa6695124
      dut-intersection_14:
        site: dut
        file: dut/intersection_14_traj_ped_filtered.csv
        others: [dut/intersection_14_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_14_traj_ped_filtered.csv
        sha256: 3473e4d1868177c66860ac4805fccd12452e09caa255a78e962b8e798b1eaa82
      dut-intersection_15:
        site: dut
        file: dut/intersection_15_traj_ped_filtered.csv
        others: [dut/intersection_15_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_15_traj_ped_filtered.csv
        sha256: 82b4ced98e4aa07458ee68eb319efb59696aec0d778bb7498f6df0a4b2e20c98
      dut-intersection_16:
        site: dut
        file: dut/intersection_16_traj_ped_filtered.csv
        others: [dut/intersection_16_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_16_traj_ped_filtered.csv
        sha256: 037afa07bd7c0bf65f63d6675569c9edc4193a30167d81107686d1584f12be64
      dut-intersection_17:
        site: dut
        file: dut/intersection_17_traj_ped_filtered.csv
        others: [dut/intersection_17_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_17_traj_ped_filtered.csv
        sha256: 5d66754d792252d67a361e03de9e56590f7c4b5e886539ce0fdd61fdebaea3df
      dut-roundabout_01:
        site: dut
        file: dut/roundabout_01_traj_ped_filtered.csv
        others: [dut/roundabout_01_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_01_traj_ped_filtered.csv
        sha256: 7a8edcfc17947fa29c4f7d6ed4bb40c4e5722763ff75a5541acfd3e481321f2a
      dut-roundabout_02:
        site: dut
        file: dut/roundabout_02_traj_ped_filtered.csv
        others: [dut/roundabout_02_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_02_traj_ped_filtered.csv
        sha256: 86c6bc4b41ef963f42145e770abb58f662b2398281a2b10f385e3aff603f174f
      dut-roundabout_04:
        site: dut
        file: dut/roundabout_04_traj_ped_filtered.csv
        others: [dut/roundabout_04_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_04_traj_ped_filtered.csv
        sha256: fd473861033e206b0176460e5ce06abb1bc87d58c82399a6dbe7e9b85460e598
      dut-roundabout_06:
        site: dut
        file: dut/roundabout_06_traj_ped_filtered.csv
        others: [dut/roundabout_06_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_06_traj_ped_filtered.csv
        sha256: 7ce741ea9a015b32d4934e540cb863b5c7b0819bfc2dea2209cb8080e46aefce
      dut-roundabout_07:
        site: dut
        file: dut/roundabout_07_traj_ped_filtered.csv
        others: [dut/roundabout_07_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_07_traj_ped_filtered.csv
        sha256: 60c917155a0fec11efd94f57594930af77dccf6b87457a7ed795613e1d569bb5
      dut-roundabout_08:
        site: dut
        file: dut/roundabout_08_traj_ped_filtered.csv
        others: [dut/roundabout_08_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_08_traj_ped_filtered.csv
        sha256: 7b91c52b6f08fcfc6003a422da7bed0ea517bf15492eda9c9d74976adbc4d0d1
      dut-roundabout_09:
        site: dut
        file: dut/roundabout_09_traj_ped_filtered.csv
        others: [dut/roundabout_09_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_09_traj_ped_filtered.csv
        sha256: 65803ac18bb1aadecca87babc7a6b2a85ff7008fac023429657ce61b06a8c6af
      dut-roundabout_10:
        site: dut
        file: dut/roundabout_10_traj_ped_filtered.csv
        others: [dut/roundabout_10_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_10_traj_ped_filtered.csv
        sha256: e8e91ad84d9a01a092cd0897927a9354f23de179e33272cf8acda7c69a87c541
      dut-roundabout_11:
        site: dut
        file: dut/roundabout_11_traj_ped_filtered.csv
        others: [dut/roundabout_11_traj_veh_filtered.csv]
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_11_traj_ped_filtered.csv
        sha256: ce121528dcd436461da1d768b4b215b94a2cad3d517003929ac41b27ab7fafa3
      hannover-D1:
        site: hannover
        file: hannover/D1.csv
        url: https://raw.githubusercontent.com/haohao11/MCENET/2ee3e12a87e7044c866009645dbfe185c3cfc215/data/HC/D1/trajectories.csv
        sha256: 26feff0749ba4294c509a77aa24cb26e2722e3ae4c114a28de3839ceef946b6b
      hannover-D2:
        site: hannover
        file: hannover/D2.csv
        url: https://raw.githubusercontent.com/haohao11/MCENET/2ee3e12a87e7044c866009645dbfe185c3cfc215/data/HC/D2/trajectories.csv
        sha256: 95bb8843d2cd2215b2966c248b0c996933ac8826b083850b53f4430ff6760bf7
      hannover-D3:
        site: hannover
        file: hannover/D3.csv
        url: https://raw.githubusercontent.com/haohao11/MCENET/2ee3e12a87e7044c866009645dbfe185c3cfc215/data/HC/D3/trajectories.csv
        sha256: 518f4587066af1078410582601931ef8b41c08da19c973ca47b69c8d0899fbda
      edinburgh-01Aug:
        site: edinburgh
        file: edinburgh/tracks.01Aug.txt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/Edinburgh/annotations/tracks.01Aug.txt
        sha256: 392e3d04e4d91d67cd704d0703743e65108acc568d166dcbd0136030b0bb9fd1
      edinburgh-01Jul:
        site: edinburgh
        file: edinburgh/tracks.01Jul.txt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/Edinburgh/annotations/tracks.01Jul.txt
        sha256: 89646c7d4be4bcbf7d067e77f9dcc9321b3eba7b499ed651050f6b639bfae726
      thor-exp-1-run-2:
        site: thor
        file: thor/exp-1-run-2.csv
        walls: pipelines/sites/walls/thor1.yaml
        url: https://raw.githubusercontent.com/test-bai-cpu/CLiFF-LHMP/ade62f9515f20707f2f8b2c0f734026394792fa4/dataset/thor1/exp-1-run-2.csv
        sha256: 0a623731ba481533bdf069438e50f8fbda2e0483930a4a2272ffba21d00f5967
      thor-exp-3-run-2:
        site: thor
        file: thor/exp-3-run-2.csv
        walls: pipelines/sites/walls/thor3.yaml
        url: https://raw.githubusercontent.com/test-bai-cpu/CLiFF-LHMP/ade62f9515f20707f2f8b2c0f734026394792fa4/dataset/thor3/exp-3-run-2.csv
        sha256: 21c8593d0f52468f00c3b1a0fe7588094ba1d1f9c7ac7c370c3f9dc91d62c443
      uo-060-180-180:
        site: juelich-corridor
        file: juelich-corridor/uo-060-180-180.txt
        walls: pipelines/sites/walls/uo-060-180-180.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-1D/uo-060-180-180.txt
        sha256: 4bb081eb4c7f035b638c6223b45a7836eb5f4a3db8cdd80c11f037ac5743c698
      uo-080-300-300:
        site: juelich-corridor
        file: juelich-corridor/uo-080-300-300.txt
        walls: pipelines/sites/walls/uo-080-300-300.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-1D/uo-080-300-300.txt
        sha256: 59f156694d49ecef3f1a9e9fdb83ba5edf39656a7da1c0e5b15c28a732b375e7
      uo-100-180-180:
        site: juelich-corridor
        file: juelich-corridor/uo-100-180-180.txt
        walls: pipelines/sites/walls/uo-100-180-180.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-1D/uo-100-180-180.txt
        sha256: 7890b82f9aa040dedc35a7b88bbf88aac1590678ef7745d4b5fa55d1feb6008d
      uo-145-240-240:
        site: juelich-corridor
        file: juelich-corridor/uo-145-240-240.txt
        walls: pipelines/sites/walls/uo-145-240-240.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-1D/uo-145-240-240.txt
        sha256: 3f3b0e01f4d57d09cd161c9186de7060e90b174911e1256c5da3425170cf9c3c
      uo-180-180-070:
        site: juelich-corridor
        file: juelich-corridor/uo-180-180-070.txt
        walls: pipelines/sites/walls/uo-180-180-070.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-1D/uo-180-180-070.txt
        sha256: 02553626d956882874f40440dc7507c24c4c3448c53da4c8384cf8845daf506d
      uo-180-180-120:
        site: juelich-corridor
        file: juelich-corridor/uo-180-180-120.txt
        walls: pipelines/sites/walls/uo-180-180-120.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-1D/uo-180-180-120.txt
        sha256: b81717c3f6fb9d0964878a877fd4187bf6061ceb640ae17c1767efc095dbd75b
      bo-360-050-050:
        site: juelich-corridor
        file: juelich-corridor/bo-360-050-050.txt
        walls: pipelines/sites/walls/bo-360-050-050.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-2D/bo-360-050-050.txt
        sha256: 2204d4717d6be01f5ee4dbe65dd67d88ef71e5eb3024fa1998037fe9ff8e9081
      bo-360-090-090:
        site: juelich-corridor
        file: juelich-corridor/bo-360-090-090.txt
        walls: pipelines/sites/walls/bo-360-090-090.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-2D/bo-360-090-090.txt
        sha256: 41f960a0f7b4178c133bc7af9c709be9b3412072d797e6d7850e49d1ed55d485
      boa-300-055-095:
        site: juelich-corridor
        file: juelich-corridor/boa-300-055-095.txt
        walls: pipelines/sites/walls/boa-300-055-095.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-2D/boa-300-055-095.txt
        sha256: ec55061a13bd2d8cba702cf9e1efd7b506383c754431e915abcf8cff4a639a60
      bot-300-065-065:
        site: juelich-corridor
        file: juelich-corridor/bot-300-065-065.txt
        walls: pipelines/sites/walls/bot-300-065-065.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-2D/bot-300-065-065.txt
        sha256: 7f7807cfc732ed9f2f0eee044935e4b1d730832ecfaf0e0b2dc43e45c7765fcb
      bot-360-120-120:
        site: juelich-corridor
        file: juelich-corridor/bot-360-120-120.txt
        walls: pipelines/sites/walls/bot-360-120-120.wkt
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/HERMES/Corridor-2D/bot-360-120-120.txt
        sha256: 7e7d0f2c619ae2503c0a72e3179d002eb85adae791fd84a6625cb59fa56447f0
      KO_240_050_240:
        site: juelich-junction
        file: juelich-junction/traj_KO_240_050_240.txt
        walls: pipelines/sites/walls/KO_240_050_240.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/847b14a799a0083a76f2625bcc8994b75c699c84/demos/T-Junction/traj_KO_240_050_240.txt
        sha256: 8a3da8da901d2bd7e32c1d18ad9d67328c51ee2dc39c83493b0eb9cace1ac4a5
      crossing_90_c_6_v5:
        site: juelich-junction
        file: juelich-junction/traj_crossing_90_c_6_v5.txt
        walls: pipelines/sites/walls/crossing_90_c_6_v5.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/847b14a799a0083a76f2625bcc8994b75c699c84/demos/crossing/traj_crossing_90_c_6_v5.txt
        sha256: 00d9ca178344a5e9c9951f2bc2440d90aee03de1851eadbb3da2b85a8e4b14a3
      ao-300:
        site: juelich-junction
        file: juelich-junction/ao-300.txt
        walls: pipelines/sites/walls/ao-300.wkt
        url: https://raw.githubusercontent.com/PedestrianDynamics/PedPy/8179b4b39e7c1e09eeb6b7d0f4e41f66e98cd6e4/tests/reference_tests/data/bottleneck/traj.txt
        sha256: d16e0ca884072480cb97ca57f0b61ee8bd2aac6e73c9b51c96a5af3dad67ef5e
      atc-1024-9:
        site: atc
        file: atc/atc-1024-9_train.csv
        walls: pipelines/sites/walls/atc.yaml
        url: https://raw.githubusercontent.com/test-bai-cpu/online-mod/1b44eb4f1be13a669d0b8349d4c71dbb8711078e/dataset/atc/split_data_random/atc-1024-9_train.csv
        sha256: f829bae787cfc0ed5db420e61ba7d58e797ddc3fe02404ac4b6d1d2eadce0b4d
      atc-1024-10:
        site: atc
        file: atc/atc-1024-10_train.csv
        walls: pipelines/sites/walls/atc.yaml
        url: https://raw.githubusercontent.com/test-bai-cpu/online-mod/1b44eb4f1be13a669d0b8349d4c71dbb8711078e/dataset/atc/split_data_random/atc-1024-10_train.csv
        sha256: 170b4a3750a5b9c85092a7bf9e6dc2ac0914b3c4d24e38412e1cd2fa3dac4629
      atc-1024-19:
        site: atc
        file: atc/atc-1024-19_train.csv
        walls: pipelines/sites/walls/atc.yaml
        url: https://raw.githubusercontent.com/test-bai-cpu/online-mod/1b44eb4f1be13a669d0b8349d4c71dbb8711078e/dataset/atc/split_data_random/atc-1024-19_train.csv
        sha256: 3d269d282e070e5e69a1cadeb2f623268f2852501a949ed75f98487a29d66a2e
      atc-1024-20:
        site: atc
        file: atc/atc-1024-20_train.csv
        walls: pipelines/sites/walls/atc.yaml
        url: https://raw.githubusercontent.com/test-bai-cpu/online-mod/1b44eb4f1be13a669d0b8349d4c71dbb8711078e/dataset/atc/split_data_random/atc-1024-20_train.csv
        sha256: 9dd847deeac232cc041380fc4e71a5a89b11cf4c215e3b3c05d85db34961e35f
      sdd-gates_4:
        site: sdd-mixed
        file: sdd-mixed/gates_4.txt
        reading: {scale: 0.04412268}
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/SDD/gates/video4/annotations.txt
        sha256: c52476669b3789d17af30e4f0e316351158e451c027cea0366bcde16cdece92b
      sdd-hyang_7:
        site: sdd-mixed
        file: sdd-mixed/hyang_7.txt
        reading: {scale: 0.03540125}
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/SDD/hyang/video7/annotations.txt
        sha256: 9378f9697e7f7643dc0459f8872366ea621e84b1ca4a8ae739da8cb612fc019e
      sdd-nexus_4:
        site: sdd-mixed
        file: sdd-mixed/nexus_4.txt
        reading: {scale: 0.045883871}
        url: https://raw.githubusercontent.com/crowdbotp/OpenTraj/97ec1d5e1b579f26febeaa9083705952deac338a/datasets/SDD/nexus/video4/annotations.txt
        sha256: 2ac32619a61c44e248277cd4c8f19744bac3c53ae5ca851f93599c949accf5d8
      pets09:
        site: pets09
        file: pets09/gt.txt
        mirror_path: formats/mot15-pets09/gt/gt.txt
        url: https://raw.githubusercontent.com/vita-epfl/trajnetplusplusdataset/75e697d6b2f55c0ade2b2b5f7bbf53a5f34b2d50/data/3DMOT2015Labels.zip#3DMOT2015Labels/train/PETS09-S2L1/gt/gt.txt
        sha256: 9759f51a2429b17e1f4dfdd76cf9731ca02097069298914b51d35bb9045baf1d
      hamburg:
        site: hamburg
        file: hamburg/hbs.csv
        url: https://raw.githubusercontent.com/Golchoubian/PolarCollisionGrid-PedestrianTrajectoryPrediction/0735a0f3b9f2186cb4e2be614eaf9c98d25f0de5/Data/HBS/hbs.csv
        sha256: eccd747886abe3562d4bf4bdb31a3ef098d01c9bc9bd54d61c2bcb1a2222352c
      eo-240-050-240:
        site: juelich-corner
        file: juelich-corner/eo-240-050-240.txt
        walls: pipelines/sites/walls/eo-240-050-240.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/d3bee20ba61167c4bd32e8e018035cc75c69eef8/EO/240/eo-240-050-240_combined_MB.txt
        sha256: c2f5061a576a69d9b7d1d6a84e52af09b214cbc661137576b07d9119f545cdb2
      eo-240-100-240:
        site: juelich-corner
        file: juelich-corner/eo-240-100-240.txt
        walls: pipelines/sites/walls/eo-240-100-240.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/d3bee20ba61167c4bd32e8e018035cc75c69eef8/EO/240/eo-240-100-240_combined_MB.txt
        sha256: c60e6cca684542dd4f679590b0698819ffb6fcc2373818132e2ee9ac0c03667e
      eo-240-150-240:
        site: juelich-corner
        file: juelich-corner/eo-240-150-240.txt
        walls: pipelines/sites/walls/eo-240-150-240.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/d3bee20ba61167c4bd32e8e018035cc75c69eef8/EO/240/eo-240-150-240_combined_MB.txt
        sha256: 1286a69d157fe5e981f828ccc238daea332286de03c7264fb44cd5394ba1a9fd
      eo-300-050-300:
        site: juelich-corner
        file: juelich-corner/eo-300-050-300.txt
        walls: pipelines/sites/walls/eo-300-050-300.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/d3bee20ba61167c4bd32e8e018035cc75c69eef8/EO/300/eo-300-050-300_combined_MB.txt
        sha256: 6d2ee29e0ea0e84422b0e7b33011897eba58cdedd565e1d7cdfa9ec1e78e3dda
      eo-300-100-300:
        site: juelich-corner
        file: juelich-corner/eo-300-100-300.txt
        walls: pipelines/sites/walls/eo-300-100-300.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/d3bee20ba61167c4bd32e8e018035cc75c69eef8/EO/300/eo-300-100-300_combined_MB.txt
        sha256: 0f0c086c993d7692486da3fd9d720e07b866ee39085bf3331a71389724af8f7e
      eo-300-150-300:
        site: juelich-corner
        file: juelich-corner/eo-300-150-300.txt
        walls: pipelines/sites/walls/eo-300-150-300.wkt
        url: https://raw.githubusercontent.com/JuPedSim/jpsreport/d3bee20ba61167c4bd32e8e018035cc75c69eef8/EO/300/eo-300-150-300_combined_MB.txt
        sha256: c713a647274aef08c6d49c54eaab7a7d7c9bc882db489d41eba4ed75cc731f1c
    files: # the maps' images, and the vehicles of each dut clip
      thor1.png:
        mirror_path: sites/thor/thor1.png
        url: https://raw.githubusercontent.com/test-bai-cpu/CLiFF-LHMP/ade62f9515f20707f2f8b2c0f734026394792fa4/maps/thor1.png
        sha256: d1221bc27fb8abce7e9d97b742aec7dd2fb6c5745005cbf1356458155487bd94
      thor3.png:
        mirror_path: sites/thor/thor3.png
        url: https://raw.githubusercontent.com/test-bai-cpu/CLiFF-LHMP/ade62f9515f20707f2f8b2c0f734026394792fa4/maps/thor3.png
        sha256: 259faecf90f364f72ab2070f928a85ef458407d2c97cbb20579ccf22e8c0b44a
      localization_grid_white.jpg:
        mirror_path: sites/atc/localization_grid_white.jpg
        url: https://raw.githubusercontent.com/test-bai-cpu/online-mod/1b44eb4f1be13a669d0b8349d4c71dbb8711078e/maps/localization_grid_white.jpg
        sha256: ab3a704d8bdf1744197119ecfd7947d9af628b26fea0e0c5d6a0d13415cc0053
      dut/intersection_01_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_01_traj_veh_filtered.csv
        sha256: c436069e8049765ade03b20e7bb6fc994d2feb04681451d92a26dc43592bd586
      dut/intersection_02_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_02_traj_veh_filtered.csv
        sha256: cf8cad851fe16e1598062f132f8ac50ee03aea97b3068c3fe4af790a6017669b
      dut/intersection_03_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_03_traj_veh_filtered.csv
        sha256: 4ef5c36d1ad91585eb432b64203f8fd19fea37cffda0890c0483ba27383f5025
      dut/intersection_04_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_04_traj_veh_filtered.csv
        sha256: 97ebee59e7f1ac9a3f1c69bc8623a18d5ac388e5d3f0b1640b2db5a872b5d1e1
      dut/intersection_05_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_05_traj_veh_filtered.csv
        sha256: f72a2c0dfff33df366c97bc2f49c0c647cb341e4a2f087c50ed43d67b5f28720
      dut/intersection_06_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_06_traj_veh_filtered.csv
        sha256: abd7987d8a6ca36b5658a7d2fc4ee4e6ab13a7ef12ffa4057acf1c42be829dff
      dut/intersection_07_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_07_traj_veh_filtered.csv
        sha256: 0ec0b16e487bc90879786c00a90539b1e0e05da53e85c2c624c8a1752cc063bc
      dut/intersection_08_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_08_traj_veh_filtered.csv
        sha256: 6346717f8ecaea6a2931f9015f2e97e9f26e8ff2cb8ea986509d394a389c17ae
      dut/intersection_09_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_09_traj_veh_filtered.csv
        sha256: 0108f3ff66d074e466fb5920f8a865e2f8731fcec0503011c89a7294a4292502
      dut/intersection_10_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_10_traj_veh_filtered.csv
        sha256: 32f914c5257fdf73703a2f31b624b3aeb7240e054a1a29720203209733f99f88
      dut/intersection_11_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_11_traj_veh_filtered.csv
        sha256: 34351951c07e49b1569d13eb2dadd82ae2cc4f15e0afcc860fe64fd1eb387383
      dut/intersection_12_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_12_traj_veh_filtered.csv
        sha256: 1c352db8167a26d7efb5e3c55c68c55d034ed1a69fb40852675d7be6f55701ce
      dut/intersection_13_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_13_traj_veh_filtered.csv
        sha256: 3313a2bfd554703a15bf0c9d73d5e1a7967733f040ffc22c9a8de12e2ec928e1
      dut/intersection_14_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_14_traj_veh_filtered.csv
        sha256: e87c48f961c5df0f8353db51f2dc1a589e0debf7936efca21a07065df9a6e66e
      dut/intersection_15_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_15_traj_veh_filtered.csv
        sha256: 9ea8d7765689362561510ad29ef15b751ca6b81e05317a56c182b3ec6ac22f03
      dut/intersection_16_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_16_traj_veh_filtered.csv
        sha256: e63ff6fabdd401ac17b785e494076dd452c79508e4475fa612df4aeab9e158e7
      dut/intersection_17_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/intersection_17_traj_veh_filtered.csv
        sha256: 342a96baa54f025c892e2d09a6b7570e1421a8f0e3e56f20c2dc747dabc29ae6
      dut/roundabout_01_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_01_traj_veh_filtered.csv
        sha256: 9f5184fc2bc4f23164eeb7dd44b62b1d729b9c11ea77253fbfb69557a3bd3ae5
      dut/roundabout_02_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_02_traj_veh_filtered.csv
        sha256: 851ff092758ef47c9e866408abe237c5b0d830bdbeba65d3e76f0fd779a88f62
      dut/roundabout_04_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_04_traj_veh_filtered.csv
        sha256: 9dfe6cf3aed26f5ea446f8dbb46ce2b973721712d632908cb37a478624f23da6
      dut/roundabout_06_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_06_traj_veh_filtered.csv
        sha256: 9311c0d8e505a493a3b0fbc3b40d6f3844f3414e0ea55717ea28d0bbd3b24317
      dut/roundabout_07_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_07_traj_veh_filtered.csv
        sha256: a94ef4508495df5d0958b9fa881eb133a1a5fc8873f35155f36afe9f8a812d1f
      dut/roundabout_08_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_08_traj_veh_filtered.csv
        sha256: 3c91626d0e85edc577b33c8b70b84dfd394275450f18f8679b4cb9a50fa63929
      dut/roundabout_09_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_09_traj_veh_filtered.csv
        sha256: 0078d42d68ef158deb4eca54d510ca4c449a18da4c86042fde7b2d00dbd09053
      dut/roundabout_10_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_10_traj_veh_filtered.csv
        sha256: 62838864ccb2f77d18d7c0e87a3ebcec97b6bc01228918604d5671e2aaeaa49a
      dut/roundabout_11_traj_veh_filtered.csv:
        url: https://raw.githubusercontent.com/dongfang-steven-yang/vci-dataset-dut/80b8c746833664cd1e5244fccad79c7f2a7cbe31/data/trajectories_filtered/roundabout_11_traj_veh_filtered.csv
        sha256: 27552a0656f9ab9a783147ad4f681a4b59c4f1a748446724203b4f2da649701f
