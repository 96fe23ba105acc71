"""What the verifier can ask for. Each module has a `run(job, out_dir)`."""
