"""The OV-SKTGCNN paper's claims beside what the sweeps in pipelines/studies measure."""
