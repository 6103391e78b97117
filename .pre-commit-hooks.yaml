- id: orch-check
  name: orch check
  description: Find mistakes in a Salt state tree, without connecting to a host.
  entry: orch check
  language: python
  # A change to one file can break another, and a template may have any name.
  pass_filenames: false
  always_run: true
