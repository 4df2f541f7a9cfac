"""A picture's relation graph, into an output folder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import output_folder
from shapesight.io.tables import write_table
from shapesight.pipelines.detectors import falling_back
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scenes import scene_objects
from shapesight.pipelines.scan.sources import only_picture
from shapesight.pipelines.settings import ScanSettings
from shapesight.relations.graph import GraphSettings, RelationGraph, build_graph, require_networkx
from shapesight.report.relations import write_graph_report

RELATIONS, GRAPHML, REPORT = "relations.csv", "relations.graphml", "report.html"
_NODES = "nodes.csv"


@falling_back
def relate_file(
    path: Path,
    output: PathLike,
    scanning: ScanSettings,
    graphing: GraphSettings,
    *,
    graphml: bool,
    report: bool,
) -> RelationGraph:
    """Find a picture's objects as a scan does, and write them and their relations."""
    if graphml:
        require_networkx()
    inputs = [entry.path for entry in find_inputs([path, *filter(None, [graphing.depth])])]
    with output_folder(output, "relate", inputs + scanning.files) as out:
        wanted = {_NODES: True, RELATIONS: True, GRAPHML: graphml, REPORT: report}
        paths = {name: out.path(name) for name in wanted if wanted[name]}
        job = Job.of(scanning, None, [path]).for_batch([path])
        if (picture := only_picture(path, job)) is None:
            raise InputError(f"{path}: has several pages, and one picture is needed here")
        objects, image = scene_objects(job, picture), out.shown(path)
        objects = objects.with_columns({"image": np.full(len(objects), image, object)})
        objects = replace(objects, picture=objects.picture and replace(objects.picture, name=image))
        graph = build_graph(objects, graphing)
        write_table(paths[_NODES], objects.columns)
        write_table(paths[RELATIONS], graph.columns)
        if graphml:
            graph.write_graphml(paths[GRAPHML])
        if report:
            write_graph_report(paths[REPORT], graph)
    return graph
