# Which pillar each host gets. No host sees another's.
base:
  '*':
    - motd
