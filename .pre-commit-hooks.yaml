- id: freshdog-audit
  name: freshdog audit
  description: Find scheduled workflows that can end green without doing their work
  language: rust
  entry: freshdog audit --quiet
  # Rules look across workflows and local actions, so a change to any of them audits the folder.
  files: ^\.github/.*\.ya?ml$
  args: [.github/workflows]
  pass_filenames: false
