"""The default detector: classic and prompted candidates in one pool, scored on pretrained embeddings."""
