"""Tests that were written for a folder, run as they are on ClickHouse."""

import importlib
import sys
import unittest

from clickhouse import SHORT, ClickHouseCase
from harness import ROOT

sys.path += [str(ROOT / "tests/server"), str(ROOT / "tests/cli")]

IN_SHORT_FORM = """
    test_serve_otlp Otlp test_partial_success
    test_serve_pyroscope Series test_sample_labels_split_a_profile
"""
# With no name, all the tests of the class.
OTHERS = """
    test_counters Counters test_an_export_counts_the_same_without_the_snapshots_that_went
    test_counters Counters test_nor_does_the_delete_of_a_restart
    test_counters Counters test_uploads
    test_serve_otlp Otlp test_counters_with_no_duration_count_as_their_increases
    test_serve_otlp Otlp test_symbols_that_come_later_name_a_frame_by_its_offset
    test_serve_pyroscope Listings
    test_serve_pyroscope Series test_an_exemplar_leads_to_its_profile
    test_serve_pyroscope Stacks
    test_serve_pyroscope Writes test_push_in_both_encodings
    test_serve_scrape Scrape test_every_profile_and_counters_across_both_restarts
"""


def load_tests(loader, tests, pattern):
    suite = unittest.TestSuite()
    for line in filter(str.strip, (IN_SHORT_FORM + ("" if SHORT else OTHERS)).splitlines()):
        module, name, *picked = line.split()
        case = type(name, (getattr(importlib.import_module(module), name), ClickHouseCase), {})
        suite.addTests(map(case, picked or loader.getTestCaseNames(case)))
    return suite
