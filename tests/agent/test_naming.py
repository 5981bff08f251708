import pytest

from agent.naming import AlarmName, alarm_source, shown_tag
from tests.support.priorities import TAGS


@pytest.mark.parametrize(("asset", "key", "text", "tag"), TAGS)
def test_a_tag_is_shown_only_if_it_adds_something(asset, key, text, tag):
    assert shown_tag(asset, key, text) == tag


def test_a_name_leaves_out_the_parts_that_an_alarm_lacks():
    assert alarm_source(AlarmName("t22", "144", "fault", "high")) == "HIGH  t22  code 144"
    assert alarm_source(AlarmName("t22", None, "fault", None)) == "t22"
