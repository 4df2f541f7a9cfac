import pytest

from shapesight.core.errors import InputError, UsageError
from shapesight.engine.batch import Batch


def failing_on_b(error):
    def function(path):
        if path == "b.png":
            raise error
        return path.upper()

    return function


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("b.png: is cut short"), "b.png: is cut short"),
        (MemoryError(), "b.png: out of memory"),
        (IndexError("7"), "b.png: a fault in shapesight (IndexError: 7)"),
    ],
)
def test_a_bad_file_costs_only_itself(error, message):
    batch = Batch()
    done = dict(batch.map("Reading", failing_on_b(error), ["a.png", "b.png", "c.png"]))
    assert done == {"a.png": "A.PNG", "c.png": "C.PNG"}
    (failure,) = batch.failures
    assert failure.path == "b.png" and failure.message.startswith(message)


@pytest.mark.parametrize("error", [UsageError("wrong"), OSError(28, "No space left")])
def test_what_would_fail_every_file_stops_the_run(error):
    with pytest.raises(type(error)):
        list(Batch().map("Reading", failing_on_b(error), ["a.png", "b.png"]))
