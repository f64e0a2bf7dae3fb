# A review does not rerun a pull request's checks, so this does. It runs none of the change's code.
name: greenproof review

on:
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions: {}

concurrency:
  group: greenproof-review-${{ github.event.pull_request.number }}-${{ github.event.review.state }}
  cancel-in-progress: true

jobs:
  recheck:
    name: recheck
    if: >-
      github.event.review.state != 'commented'
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      actions: write # the rerun
      contents: read # the action
      pull-requests: read # the last report
    steps:
      # The default branch's copy, since this job can write.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint rejects $/
        with:
          job: recheck
