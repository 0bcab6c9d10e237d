from datetime import datetime

import pytest

from core.domain.alerts import quiet_from
from core.domain.schedule import Schedule

NEW_YORK = Schedule(time_zone="America/New_York")


@pytest.mark.parametrize(
    ("hours", "now", "start"),
    [
        ("22:00 07:00", "2027-01-04T21:59-05:00", "2027-01-04T22:00-05:00"),
        ("22:00 07:00", "2027-01-05T06:59-05:00", "2027-01-04T22:00-05:00"),
        ("22:00 07:00", "2027-01-05T07:00-05:00", "2027-01-05T22:00-05:00"),
        ("12:00 13:00", "2027-01-04T12:30-05:00", "2027-01-04T12:00-05:00"),
        ("12:00 13:00", "2027-01-04T13:00-05:00", "2027-01-05T12:00-05:00"),
        ("22:00 07:00", "2027-03-14T07:00-04:00", "2027-03-14T22:00-04:00"),
        ("22:00 07:00", "2027-11-07T06:30-05:00", "2027-11-06T22:00-04:00"),
    ],
)
def test_quiet_hours_keep_to_local_time_across_midnight_and_a_change_of_the_clocks(hours, now, start):
    assert quiet_from(hours.split(), NEW_YORK, datetime.fromisoformat(now)) == datetime.fromisoformat(start)
