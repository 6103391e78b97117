"""The walk of docs/air-gapped.md. Making the bundle needs a Debian mirror and a package index."""

import shutil
from hashlib import sha256

from tests.support.bundles import commit, publish, sh, shell_blocks
from tests.support.web import Web


def documented_start():
    return next(block for block in shell_blocks("air-gapped.md") if "ssh-keygen -Y verify" in block)


def test_a_site_without_network_or_orch(bundles, project, fleet):
    host, controller = fleet(2)
    head = commit(project.folder / "app", "echo application > file")
    archive = project.folder / "www/tool.tar.gz"
    sh(f"mkdir tool www; echo tool > tool/file; tar -czf {archive} tool", project.folder)
    with Web() as web:
        publish(web, "/app", project.folder / "app/.git")
        publish(web, "/www", archive.parent)
        sls = f"""
            packages: {{pkg.installed: [pkgs: [nginx, python3-venv], install_recommends: false]}}
            /opt:
              archive.extracted:
                - source: {web.url}/www/tool.tar.gz
                - source_hash: {sha256(archive.read_bytes()).hexdigest()}
            {web.url}/app: {{git.latest: [target: /home/deploy/app, user: deploy]}}
            /home/deploy/venv: {{virtualenv.managed: [user: deploy]}}
            jinja2: {{pip.installed: [bin_env: /home/deploy/venv, user: deploy]}}
        """
        project.write({"states/case.sls": sls})
        bundles.create("-t", "h1", "--platform", "debian-12", "--with-controller")
    for name in ("states", "app", "www"):
        shutil.rmtree(project.folder / name)
    for each in (host, controller):
        each.sh("rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/*_*")
    sh("mkdir carried; cp -r site.orch site home/.ssh carried; cp trust carried/allowed_signers", project.folder)
    assert project.on_hosts("copy", "-t", "h2", "carried", "/root").code == 0

    controller.sh(f"cd /root/carried; mv .ssh ..; {documented_start()}")
    apply = "cd /root/carried; orch-controller/orch bundle apply site.orch --trust allowed_signers --identity site"
    controller.sh(apply)
    assert "nginx version" in host.sh("nginx -v 2>&1")
    assert host.sh("cat /opt/tool/file; su deploy -c 'git -C ~/app rev-parse HEAD'") == f"tool\n{head}\n"
    host.sh("/home/deploy/venv/bin/python -c 'import jinja2, markupsafe._speedups'")
    assert host.sh("find /etc/apt/sources.list* /var/lib/apt/lists /var/tmp -type f ! -name lock") == ""
    controller.sh(f"{apply} --detailed-exit-codes")
    assert "h1" in controller.sh("cd /root/carried; orch-controller/orch runs show site.receipt.json")
    assert controller.sh("ls /dev/shm") == ""

    controller.sh(
        "cd /root/carried; printf altered | dd of=site.orch bs=1 seek=500000 conv=notrunc; rm -r orch-controller"
    )
    assert "was altered" in controller.sh(
        f"cd /root/carried; exec 2>&1; {documented_start()} ls orch-controller", check=False
    )
    assert "orch-controller" not in controller.sh("ls /root/carried")
