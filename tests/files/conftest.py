import pytest


@pytest.fixture
def here(project, scratch):
    """Puts the scratch folder in place of each `@/` in an SLS text."""
    for name in list(project.env):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT"):
            del project.env[name]
    return lambda sls: sls.replace("@/", f"{scratch}/")
