- id: embedlint
  name: embedlint
  description: Check the sizes of embedding tables.
  entry: embedlint check --quiet --skip-unrecognized --force-exclude
  language: python
  files: (?i)\.(ya?ml|json|py|config|pbtxt|prototxt|textproto|txtpb)$
  require_serial: true
  # pre-commit hides a passing hook's output, and warnings pass.
  verbose: true
  minimum_pre_commit_version: "2.9.2"
