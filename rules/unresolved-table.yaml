summary: A value is unknown, so a table was not judged.
severity: warning
explanation: |
  embedlint never guesses a value, and never calls clean what it could not check. Supply the value in
  a comment on or just above the declaration, such as `# embedlint: n=20M k=100`, or measure k
  with `embedlint profile --write`. Outside the native format this is a note, since other
  formats often leave sizes to the data.
when: not resolved
note-when: not native
cases:
  - when: known(missing) and not broken and takes_comments
    message: >-
      `{name}` was not judged: {missing} {'are' if ',' in missing else 'is'} unknown.
      Supply {'them' if ',' in missing else 'it'} in a comment: `# embedlint: {missing_as_comment}`.
    help:
      - when: native
        text: A tag, or a reference that leads out of the file, is an unknown value.
  - when: known(missing) and not broken
    message: >-
      `{name}` was not judged: {missing} {'are' if ',' in missing else 'is'} unknown.
      State {'them' if ',' in missing else 'it'} in the file{' or run `embedlint profile --write`' if 'k' in missing else ''}.
examples:
  failing:
    - |
      features:
        clicks: {n: "${oc.env:ITEMS}", k: 100, d: 64}
  passing:
    - |
      features:
        clicks: {n: "${oc.env:ITEMS}", k: 100, d: 64}  # embedlint: n=1M
    - "tables: {unused: {d: 4}}"
