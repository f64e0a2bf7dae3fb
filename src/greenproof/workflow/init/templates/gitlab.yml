greenproof:
  stage: %{stage}
  needs: []
  inherit:
    default: [tags]
  image: python:%{python}
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    - python -I -m venv /tmp/greenproof
    - /tmp/greenproof/bin/pip install --quiet "%{requirement}"
    - |
      %{install}
    - >-
      /tmp/greenproof/bin/greenproof check --head HEAD
      --report code-quality=greenproof-quality.json --report html=greenproof.html
  artifacts:
    when: always
    expose_as: greenproof
    paths: [greenproof.html]
    reports:
      codequality: greenproof-quality.json
