"""The docstrings of the public estimators and functions agree with the code."""

import doctest
import inspect
import re

import pytest

from hda_mil import mil
from tests.mil.extras import needs_deep


def with_its_needs(name):
    return pytest.param(name, marks=needs_deep if hasattr(getattr(mil, name), "needs_extra") else ())


def section(documented, title):
    """The entries `name : description` under a heading."""
    found = re.search(rf"^{title}\n-+\n(.*?)\n\n", inspect.getdoc(documented), re.MULTILINE | re.DOTALL)
    return dict(re.findall(r"^(\w+) : (.*)$", found[1], re.MULTILINE))


@pytest.mark.parametrize("name", mil.__all__)
def test_every_parameter_is_documented_with_its_default(name):
    parameters = inspect.signature(getattr(mil, name)).parameters
    documented = section(getattr(mil, name), "Parameters")
    assert list(documented) == list(parameters)
    for parameter in parameters.values():
        if parameter.default is not parameter.empty:
            assert documented[parameter.name].endswith("default=" + repr(parameter.default).replace("'", '"'))


@pytest.mark.parametrize("name", [with_its_needs(name) for name in mil.__all__])
def test_the_example_runs_and_fits_just_the_documented_attributes(name):
    public = getattr(mil, name)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(public), {}, name, None, None)
    results = doctest.DocTestRunner().run(example, clear_globs=False)
    assert results.attempted > 0
    assert results.failed == 0
    if inspect.isclass(public):
        [model] = [value for value in example.globs.values() if isinstance(value, public)]
        fitted = {attribute for attribute in vars(model) if attribute.endswith("_")}
        assert set(section(public, "Attributes")) == fitted
