# `args` has the definitions, the scenario and any options of `keyheat check`.
- id: keyheat
  name: keyheat check
  description: Check the tables' keys with a scenario's workload. The first run builds keyheat with Cargo.
  entry: scripts/ci/pre-commit.sh
  language: script
  pass_filenames: false
  # A commit that only deletes files has no file names.
  always_run: true
- id: keyheat-system
  name: keyheat check
  description: Check the tables' keys with a scenario's workload, using the keyheat on PATH.
  entry: keyheat check
  language: system
  pass_filenames: false
  always_run: true
