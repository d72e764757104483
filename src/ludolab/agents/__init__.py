"""General players, each written once against the forward model."""

from ludolab.agents.catalogue import NAMES, PAPER_AGENTS, AgentSpec, agent

__all__ = ["NAMES", "PAPER_AGENTS", "AgentSpec", "agent"]
