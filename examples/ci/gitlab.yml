# Add to .gitlab-ci.yml. Set EMBEDLINT_SOURCE to the repository that holds your copy of embedlint, at a commit of it.
.embedlint:
  image: python:3.12
  variables:
    EMBEDLINT_SOURCE: git+https://YOUR-HOST/YOUR-GROUP/embedlint.git@main
    EMBEDLINT_ARGS: ""  # for check and diff, such as --baseline embedlint-baseline.json
  before_script:
    - pip install --quiet "$EMBEDLINT_SOURCE"

embedlint:
  extends: .embedlint
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # The last command finds the same, and gives the verdict.
    - embedlint check $EMBEDLINT_ARGS --output-format gitlab --output-file gl-code-quality-report.json || true
    - embedlint report --output-format html --output-file embedlint.html || true
    - embedlint check $EMBEDLINT_ARGS
  artifacts:
    when: always
    expose_as: embedding tables
    paths: [embedlint.html]
    reports:
      codequality: gl-code-quality-report.json

embedlint-diff:
  extends: .embedlint
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # A merged results pipeline holds the target branch's newest commit too, and only it sets the first variable.
    - embedlint diff $EMBEDLINT_ARGS "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" --max-growth 2GiB
