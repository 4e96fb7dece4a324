"""Print answers.tsv: units, a calendar, a number, and the date that Python's cftime gives for it."""

import random
import warnings

import cftime

CALENDARS = ["standard", "proleptic_gregorian", "julian", "365_day", "all_leap", "360_day"]
# units: the largest number to draw
UNITS = {
    "days since 1582-10-15": 3,
    "days since 1900-02-28": 2,
    "d since 1-1-1 0:0:0.0": 900_000,
    "hours since 1900-01-01T00:00:00Z": 2_000_000,
    "Minutes since 2020-07-01 06:30 -06:00": 100_000,
    "seconds since 1970-01-01 00:00:00 UTC": 10**10,
}

warnings.simplefilter("ignore")
random.seed(1)
for calendar in CALENDARS:
    for units, largest in UNITS.items():
        for number in (-random.randint(1, largest), random.randint(0, largest), largest):
            print(units, calendar, number, cftime.num2date(number, units, calendar).isoformat(), sep="\t")
