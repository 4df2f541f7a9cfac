"""The jobs, each a short list of stages."""
