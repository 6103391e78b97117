# Which states each host gets. A target is a name, a glob, or an expression such as 'G@os:Debian'.
base:
  '*':
    - motd
