greenproof:
  stage: %{stage}
  needs: []
  inherit:
    default: [tags]
  image: python:%{interpreter}
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    # Install scripts run outside the sandbox, beside the job's secrets, so they must be the base's.
    - base=$(git merge-base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" HEAD)
    - git checkout --quiet --detach "$base"
    - python -I -m venv /tmp/greenproof
    - /tmp/greenproof/bin/pip install --quiet "%{requirement}"
    - |
      %{install}
    - >-
      /tmp/greenproof/bin/greenproof check --head "$CI_COMMIT_SHA"
      --report code-quality=greenproof-quality.json --report html=greenproof.html
  artifacts:
    when: always
    expose_as: greenproof
    paths: [greenproof.html]
    reports:
      codequality: greenproof-quality.json
