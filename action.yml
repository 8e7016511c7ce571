name: embedlint
description: Check the sizes of embedding tables, and how a pull request changes them.
branding:
  icon: grid
  color: blue

inputs:
  paths:
    description: Files or folders to check, one on each line.
    default: .
  args:
    description: Further options for both `check` and `diff`, separated by spaces, such as `--baseline baseline.json`.
    default: ""
  base:
    description: A revision to compare with. When it is set, `embedlint diff` runs too and writes the job summary.
    default: ""
  max-growth:
    description: Fail if the tables have grown by more than this since `base`, such as 2GiB.
    default: ""
  sarif-file:
    description: Also write the findings to this file, for upload-sarif.
    default: ""

outputs:
  diff-file:
    description: The path of the Markdown that `embedlint diff` wrote, for a pull-request comment.
    value: ${{ steps.diff.outputs.file }}

# Inputs reach the scripts through the environment, so that none of them is ever run as shell code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install embedlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the repository's own venv.py or pip.py from being imported.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/embedlint"
        bin="$RUNNER_TEMP/embedlint/$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$bin/embedlint" >> "$GITHUB_OUTPUT"

    - id: check
      name: Check
      shell: bash
      env:
        EMBEDLINT: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -f
        IFS=$'\n' && paths=($PATHS) && unset IFS
        if [ -n "$SARIF_FILE" ]; then
          # The next command finds the same, and gives the verdict.
          "$EMBEDLINT" check $ARGS --output-format sarif --output-file "$SARIF_FILE" -- "${paths[@]}" || true
        fi
        "$EMBEDLINT" check $ARGS --output-format github -- "${paths[@]}"

    - id: diff
      name: Compare
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.base != '' }}
      shell: bash
      env:
        EMBEDLINT: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        MAX_GROWTH: ${{ inputs.max-growth }}
      run: |
        set -f
        IFS=$'\n' && paths=($PATHS) && unset IFS
        file="$RUNNER_TEMP/embedlint-diff.md"
        rm -f "$file"
        status=0
        "$EMBEDLINT" diff $ARGS ${MAX_GROWTH:+--max-growth "$MAX_GROWTH"} \
          --output-format markdown --output-file "$file" -- "$BASE" "${paths[@]}" || status=$?
        if [ -f "$file" ]; then
          cat "$file" >> "$GITHUB_STEP_SUMMARY"
          echo "file=$file" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
