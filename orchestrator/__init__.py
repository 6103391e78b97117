"""orch: an agentless SSH orchestrator that runs Salt states."""

__version__ = "0.1.0"
