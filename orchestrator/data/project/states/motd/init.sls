motd-folder:
  file.directory:
    - name: /etc/motd.d

motd-file:
  file.managed:
    - name: /etc/motd.d/orch
    - source: salt://motd/files/motd.jinja
    - template: jinja
    - mode: '0644'
    - require:
      - file: motd-folder

# This runs only when the file has changed, as the reload of a service would.
motd-show:
  cmd.run:
    - name: cat /etc/motd.d/orch
    - onchanges:
      - file: motd-file
