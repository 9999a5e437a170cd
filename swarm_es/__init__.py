"""Ant-colony searches whose ants are LLM agents, on an append-only event log."""
