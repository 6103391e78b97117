# yaml-language-server: $schema=.orch/inventory.schema.json
# What is not set here comes from ~/.ssh/config.
defaults:
  sudo: true
  # user: deploy

groups:
  web:
    pillar:
      motd: {role: web server}

hosts:
  web1:
    host: web1.example.org  # put the address of a host of yours here
    groups: [web]
