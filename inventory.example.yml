# orch's own inventory form. Every key is explained in docs/inventories.md.
# A host's settings win over those of its groups, and those over the defaults.

defaults:
  user: deploy
  sudo: true

groups:
  web:
    pillar:
      nginx: {workers: 4}
  db:
    jump: bastion.example.org
    grains: {backup: nightly}

hosts:
  web[01-03].example.org:
    groups: [web]
  db1:
    host: db1.internal.example.org
    port: 2222
    groups: [db]
  legacy:
    host: legacy.example.org
    python: /usr/libexec/platform-python
    noop: true  # only ever report what would change
