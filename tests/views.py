"""The finder's view of a small picture."""

from shapesight.core.picture import Picture
from shapesight.detect.image.planes import Planes
from shapesight.detect.propose.pyramid import Pyramid
from shapesight.detect.score.scorer import default_scorer
from shapesight.detect.threshold.survey import first_pass


def view_of(image):
    survey = first_pass(Planes.of(Picture(image), None), map)
    return Pyramid(survey.planes, survey.tone, map).patches(0)[0].view(default_scorer().network)
