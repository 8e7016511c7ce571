# github.yml, with a pull-request comment and code scanning alerts. Replace YOUR-ORG/embedlint in the same way.
name: embedlint

on:
  pull_request:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  pull-requests: write
  security-events: write

jobs:
  embedlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: embedlint
        uses: YOUR-ORG/embedlint@main
        with:
          base: ${{ github.event_name == 'pull_request' && 'HEAD^' || '' }}
          max-growth: 2GiB
          sarif-file: embedlint.sarif
      - name: Comment
        # The token of a pull request from a fork cannot write. Its job summary has the same text.
        if: ${{ !cancelled() && steps.embedlint.outputs.diff-file && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          FILE: ${{ steps.embedlint.outputs.diff-file }}
        # --edit-last rewrites the last comment of github-actions, so drop it if another workflow comments too.
        run: gh pr comment "$NUMBER" --body-file "$FILE" --edit-last --create-if-none
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('embedlint.sarif') }}
        with:
          sarif_file: embedlint.sarif
