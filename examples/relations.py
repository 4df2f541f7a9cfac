"""Build the graph of which cells touch in a drawn tissue, and hand it to NetworkX."""

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

import shapesight as ss

seeds = np.random.default_rng(0).uniform(0, 300, (60, 2))
labels = KDTree(seeds).query(np.stack(np.indices((300, 300)), axis=-1))[1] + 1

cells = ss.scan(labels, labels=True)
graph = ss.relate(cells, pool="adjacent", valency=None)
print(graph.to_pandas()[["source", "target", "distance", "angle", "area", "border"]].head())

tissue = graph.to_networkx()
print(
    f"A cell touches {cells['contacts'].mean():.1f} others; the tissue is {nx.diameter(tissue)} steps across."
)
graph.write_graphml("tissue.graphml")
