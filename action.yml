name: keyheat check
description: Fail a change to a DynamoDB table that drops a needed index, makes a key hot or costs too much
branding:
  icon: thermometer
  color: orange

inputs:
  scenario:
    description: The scenario that has the workload
    required: true
  definitions:
    description: The files or directories that define the tables, one on each line. Without any, the scenario's own designs are checked
    default: ""
  table:
    description: The table to check, if its name cannot be matched
    default: ""
  design:
    description: The scenario's design to check
    default: ""
  answers:
    description: Values that the definitions leave open, as NAME=VALUE, one on each line
    default: ""
  deny:
    description: Findings that fail the job, one on each line
    default: ""
  allow:
    description: needs-scan, or needs-scan=ACCESS_PATTERN, one on each line
    default: ""
  max-cost:
    description: The highest monthly cost that passes, in dollars
    default: ""
  base:
    description: The revision to compare with. Empty for no comparison
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  site:
    description: The address of the workbench, for the link in the summary
    default: ""
  language:
    description: en or ko
    default: en
  sarif-file:
    description: Where to write the SARIF log
    default: keyheat.sarif
  executable:
    description: An installed keyheat command. By default it is built from this action's revision, and cached
    default: ""

outputs:
  exit-code:
    description: 0 if the check passed, 1 if it failed, and 2 for bad input
    value: ${{ steps.check.outputs.exit-code }}
  sarif-file:
    description: The path of the SARIF log. Empty after bad input
    value: ${{ steps.check.outputs.sarif-file }}
  markdown-file:
    description: The path of the summary, for a comment on the pull request. Empty after bad input
    value: ${{ steps.check.outputs.markdown-file }}

runs:
  using: composite
  steps:
    - name: Hash the sources
      id: sources
      if: inputs.executable == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        checksum=$(find Cargo.toml Cargo.lock cli core -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "checksum=$checksum" >> "$GITHUB_OUTPUT"
    - name: Restore the command
      id: cache
      if: inputs.executable == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/keyheat/bin
        key: keyheat-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.checksum }}
    - name: Build the command
      if: inputs.executable == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/ci/install.sh" "$RUNNER_TEMP/keyheat"
    # A step of its own, because a job that fails does not run the post step of actions/cache.
    - name: Cache the command
      if: inputs.executable == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/keyheat/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Check the keys
      id: check
      shell: bash
      env:
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_DEFINITIONS: ${{ inputs.definitions }}
        INPUT_TABLE: ${{ inputs.table }}
        INPUT_DESIGN: ${{ inputs.design }}
        INPUT_ANSWERS: ${{ inputs.answers }}
        INPUT_DENY: ${{ inputs.deny }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SITE: ${{ inputs.site }}
        INPUT_LANGUAGE: ${{ inputs.language }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
      run: bash "$GITHUB_ACTION_PATH/scripts/ci/check.sh"
