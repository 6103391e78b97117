{% set root = pillar['root'] %}

shop-folder:
  file.directory:
    - name: {{ root }}/etc
    - makedirs: true

shop-config:
  file.managed:
    - name: {{ root }}/etc/shop.conf
    - source: salt://shop/files/shop.conf.jinja
    - template: jinja
    - check_cmd: grep -qE '^workers = [0-9]+$'
    - require:
      - file: shop-folder

shop-reload:
  cmd.wait:
    - name: echo reloaded | tee -a reloads.log
    - cwd: {{ root }}
    - watch:
      - file: shop-config
