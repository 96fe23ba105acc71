name: tfmigrate-rl check
description: Fail on TensorFlow 1 code. Runs none of your code, and installs no TensorFlow.
inputs:
  paths:
    description: The files and folders to check, one a line.
    default: .
  arguments:
    description: More flags for `tfmigrate-rl check`, split at spaces.
    default: --format github
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false
    - name: Install and check
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/tfmigrate-rl.XXXXXX")
        "$PYTHON" -m venv "$home"
        "$home/bin/pip" install --quiet --no-deps "$GITHUB_ACTION_PATH" \
          --requirement "$GITHUB_ACTION_PATH/requirements-check.txt"
        words=()
        read -ra words <<<"${ARGUMENTS//$'\n'/ }"
        words+=(--)
        while IFS= read -r path; do
          if [[ -n $path ]]; then words+=("$path"); fi
        done <<<"$PATHS"
        "$home/bin/tfmigrate-rl" check "${words[@]}"
