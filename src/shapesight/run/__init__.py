"""The pipelines that join the stages."""
