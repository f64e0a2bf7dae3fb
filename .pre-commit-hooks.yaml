- id: greenproof
  name: greenproof
  description: Refuses a commit that games its tests. It reads what is staged, and runs none of it.
  entry: greenproof hook pre-commit
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
