"""The finder's view of a small picture."""

from shapesight.core.picture import Picture
from shapesight.find.planes import Planes
from shapesight.find.pyramid import Pyramid
from shapesight.find.scorer import default_scorer
from shapesight.find.survey import survey_picture


def view_of(image):
    survey = survey_picture(Planes.of(Picture(image), None), map)
    return Pyramid(survey.planes, survey.tone, map).patches(0)[0].view(default_scorer().network)
