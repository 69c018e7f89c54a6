"""Readers that turn the published layouts of benchmarks into plain records."""
