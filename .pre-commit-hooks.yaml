- id: tfmigrate-rl
  name: tfmigrate-rl check
  description: Fail on TensorFlow 1 code. Runs none of your code.
  entry: tfmigrate-rl check
  language: python
  # These go to pip, which would otherwise install TensorFlow to read source files.
  additional_dependencies: [--no-deps, --requirement=requirements-check.txt]
  types_or: [python, jupyter]
  # One process analyses the project once; several would each do so.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
