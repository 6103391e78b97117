# yaml-language-server: $schema=.orch/orch.schema.json
# Defaults for any option, by its long name. The command line wins.
inventory: inventory.yml
states: states
pillar: pillar

# A section holds the options of one command.
check:
  platform: [debian-12, rocky-9]
